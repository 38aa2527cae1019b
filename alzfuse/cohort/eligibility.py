"""The rules that every source shares: from the visits found to the visits kept."""

from collections.abc import Collection
from itertools import pairwise

import pandas as pd

from alzfuse.cohort.cohort import EXCLUSION_COLUMNS, Cohort, Description
from alzfuse.cohort.readers.candidates import Candidates
from alzfuse.cohort.settings import DataSettings

FIRST_COLUMNS = ["subject", "visit", "label", "age", "sex", "site"]
BY_HAND = "excluded by hand"


def select(
    found: Candidates,
    settings: DataSettings,
    people_out: Collection[str] = (),
    visits_out: Collection[str] = (),
) -> Cohort:
    """Apply the eligibility rules and the user's exclusions to the visits that were found.

    A person's label is that of their earliest eligible visit; later ones count if it holds.
    """
    visits = found.visits.reindex(columns=list(dict.fromkeys([*FIRST_COLUMNS, *found.visits])))
    visits = visits.sort_values(["subject", "day", "visit"])
    excluded = [pd.DataFrame(columns=EXCLUSION_COLUMNS)]

    def leave_out(reason: str, rows: pd.Series) -> None:
        nonlocal visits
        gone = rows.reindex(visits.index).astype(bool)
        excluded.append(visits[gone].assign(reason=reason)[EXCLUSION_COLUMNS])
        visits = visits[~gone]

    leave_out(BY_HAND, visits["subject"].isin(people_out) | visits["visit"].isin(visits_out))
    if settings.min_age is not None:
        leave_out(f"younger than {settings.min_age:g}", visits["age"] < settings.min_age)
    if settings.max_age is not None:
        leave_out(f"older than {settings.max_age:g}", visits["age"] > settings.max_age)
    for reason, rows in found.unfit.items():
        leave_out(reason, rows)
    for column, name in (("label", "diagnosis"), ("age", "age"), ("sex", "sex")):
        leave_out(f"no {name}", visits[column].isna())
    changed = visits["label"] != visits.groupby("subject")["label"].transform("first")
    leave_out(
        "later visit, after a change of diagnosis", changed.groupby(visits["subject"]).cummax()
    )
    if settings.visits == "first":
        leave_out("later visit, as only the first is wanted", visits.duplicated("subject"))
    t1 = visits["visit"].map(lambda visit: found.scans.get(visit, {}).get("t1"))
    repeated = t1.notna() & visits.assign(t1=t1).duplicated(["subject", "t1"])
    leave_out("later visit, with the T1 of an earlier one", repeated)

    classes = found.classes or settings.class_names
    visits = visits.join(_follow_up(visits, found.history, classes))
    return Cohort(
        Description(
            format=settings.format,
            classes=classes,
            inputs=found.inputs,
            notes=found.notes,
            pooled_visits=settings.visits == "pooled",
        ),
        visits.drop(columns="day").reset_index(drop=True),
        {visit: found.scans[visit] for visit in visits["visit"] if found.scans.get(visit)},
        pd.concat([each.astype(object) for each in excluded], ignore_index=True),
    )


def _follow_up(
    visits: pd.DataFrame, history: pd.DataFrame, classes: tuple[str, ...]
) -> pd.DataFrame:
    """What the person's whole history says. These columns describe; no model may read them."""
    stages: dict[str, list[tuple[float, int]]] = {}
    known = history[["subject", "day", "label"]].dropna().sort_values(["day", "label"])
    for subject, day, label in known.itertuples(index=False):
        stages.setdefault(subject, []).append((day, classes.index(label)))
    # The diagnosis that gave the label is not follow-up, even if it came after the scan.
    labelled = visits["day"] + visits.get("diagnosis_gap_days", 0)
    rows = []
    for subject, day, labelled_on in zip(visits["subject"], visits["day"], labelled, strict=True):
        seen = stages.get(subject, [])
        later = [stage for when, stage in seen if when > max(day, labelled_on)]
        before = [stage for when, stage in seen if when <= day]
        after = [stage for when, stage in seen if when >= day]
        rows.append(
            (
                classes[max(later)] if later else None,
                _course([stage for _, stage in seen]),
                int(bool(before and after) and before[-1] != after[0]),
            )
        )
    return pd.DataFrame(rows, visits.index, ["later_label", "course", "between_diagnoses"])


def _course(stages: list[int]) -> str:
    worse = any(a < b for a, b in pairwise(stages))
    better = any(a > b for a, b in pairwise(stages))
    if len(stages) < 2:
        return "seen once"
    return ("stable", "progressed", "reverted", "fluctuated")[worse + 2 * better]
