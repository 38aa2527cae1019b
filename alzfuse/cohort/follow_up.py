"""What a person's whole history says. These columns describe; no model may read them."""

from itertools import pairwise

import pandas as pd

from alzfuse.cohort.readers.matching import DAYS_PER_MONTH, FAR_APART

FOLLOWED = "follow_up_months"


def months_to(diagnosis: str) -> str:
    """Name the column of the months until a diagnosis was next given."""
    return f"months_to_{diagnosis}"


def follow_up(
    visits: pd.DataFrame, ends: pd.Series, history: pd.DataFrame, classes: tuple[str, ...]
) -> pd.DataFrame:
    """Describe each visit's follow-up, in whole months from the day on which the visit `ends`.

    A diagnosis given by that day is 0 months away. Without dates, the months are unknown.
    """
    stages: dict[str, list[tuple[float, int]]] = {}
    known = history[["subject", "day", "label"]].dropna().sort_values(["day", "label"])
    for subject, day, label in known.itertuples(index=False):
        stages.setdefault(subject, []).append((day, classes.index(label)))
    # The diagnosis that gave the label is not follow-up, even if it came after the scan.
    labelled = visits["day"] + visits.get("diagnosis_gap_days", 0)
    rows = []
    for subject, day, labelled_on, end in zip(
        visits["subject"], visits["day"], labelled, ends, strict=True
    ):
        seen = stages.get(subject, [])
        later = [(when, stage) for when, stage in seen if when > max(day, labelled_on)]
        before = [stage for when, stage in seen if when <= day]
        after = [stage for when, stage in seen if when >= day]
        timed = [
            (_months(when - end), stage) for when, stage in later if when - end < FAR_APART / 2
        ]
        first = {stage: months for months, stage in reversed(timed)}
        rows.append(
            (
                classes[max(stage for _, stage in later)] if later else None,
                _course([stage for _, stage in seen]),
                int(bool(before and after) and before[-1] != after[0]),
                timed[-1][0] if timed else None,
                *map(first.get, range(len(classes))),
            )
        )
    in_months = [FOLLOWED, *map(months_to, classes)]
    names = ["later_label", "course", "between_diagnoses", *in_months]
    return pd.DataFrame(rows, visits.index, names).astype(dict.fromkeys(in_months, float))


def _months(days: float) -> int:
    return max(1, round(days / DAYS_PER_MONTH)) if days > 0 else 0


def _course(stages: list[int]) -> str:
    worse = any(a < b for a, b in pairwise(stages))
    better = any(a > b for a, b in pairwise(stages))
    if len(stages) < 2:
        return "seen once"
    return ("stable", "progressed", "reverted", "fluctuated")[worse + 2 * better]
