"""Matching by date. Rows have a `subject` and a `day`, counted from any origin."""

import pandas as pd


def nearest(anchors: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """For each anchor, the same person's nearest row, and its signed `gap` in days.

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


def window_counts(name: str, matched: pd.DataFrame) -> dict[str, int]:
    """What other windows would give."""
    gaps = matched["gap"].abs()
    return {f"{name}_within_{days}_days": int((gaps <= days).sum()) for days in (90, 180, 365)}
