"""Matching by date. Rows have a `subject` and a `day`, counted from any origin."""

import re

import pandas as pd

DAYS_PER_YEAR = 365.25
DAYS_PER_MONTH = DAYS_PER_YEAR / 12
# Visits with no known time are placed further apart than any window or follow-up reaches.
FAR_APART = 100_000


def nearest(anchors: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Find the same person's nearest row for each anchor, with its signed `gap` in days.

    A tie goes to the earlier day, and among the rows of one day to the first.
    """
    kinds = {"subject": object, "day": float}
    left = anchors[["subject", "day"]].astype(kinds).dropna().sort_values("day", kind="stable")
    right = rows.astype(kinds).dropna(subset=list(kinds)).drop_duplicates(list(kinds))
    right = right.assign(gap=right["day"]).sort_values("day")
    matched = pd.merge_asof(left, right, on="day", by="subject", direction="nearest")
    matched["gap"] -= matched["day"]
    return matched.drop(columns=list(kinds)).set_axis(left.index).reindex(anchors.index)


def within(matched: pd.DataFrame, window: float) -> pd.DataFrame:
    """Blank the matches that lie too far away."""
    return matched[matched["gap"].abs() <= window].reindex(matched.index)


def natural_key(name: str) -> list[str]:
    """Make a key that sorts `run-2` before `run-10`."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]
