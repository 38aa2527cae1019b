"""The rules that every source shares: from the visits found to the visits kept."""

from collections.abc import Collection

import pandas as pd

from alzfuse.cohort.cohort import EXCLUSION_COLUMNS, Cohort, Description
from alzfuse.cohort.follow_up import follow_up
from alzfuse.cohort.readers.candidates import Candidates, Dated
from alzfuse.cohort.readers.matching import nearest, within
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.sources import in_order
from alzfuse.cohort.visits import ONLY_THE_FIRST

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
    visits = visits.sort_values(["subject", "day", "visit"]).copy()  # in one block, however wide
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
        leave_out(ONLY_THE_FIRST, visits.duplicated("subject"))
    t1 = visits["visit"].map(lambda visit: found.scans.get(visit, {}).get("t1"))
    repeated = t1.notna() & visits.assign(t1=t1).duplicated(["subject", "t1"])
    leave_out("later visit, with the T1 of an earlier one", repeated)

    classes = found.classes or settings.class_names
    # A visit ends with its last scan.
    gaps = visits.filter([f"{kind}_gap_days" for kind in ("t1", *settings.pets)])
    ends = visits["day"] + gaps.max(axis=1).fillna(0).clip(lower=0)
    visits = visits.join(follow_up(visits, ends, found.history, classes))
    scans = {visit: found.scans[visit] for visit in visits["visit"] if found.scans.get(visit)}
    kinds = {kind for own in scans.values() for kind in own}
    return Cohort(
        Description(
            format=settings.format,
            classes=classes,
            inputs=found.inputs,
            optional=in_order(kinds.intersection(settings.optional)),
            tracers={name: each for name, each in settings.tracers.items() if name in kinds},
            measures={name: each for name, each in settings.measures.items() if name in kinds},
            notes=found.notes,
            pooled_visits=settings.visits == "pooled",
        ),
        visits.drop(columns="day").reset_index(drop=True),
        scans,
        pd.concat([each.astype(object) for each in excluded], ignore_index=True),
        _known_by_then(visits.assign(end=ends).drop_duplicates("subject"), found.dated),
    )


def _known_by_then(first: pd.DataFrame, dated: list[Dated]) -> pd.DataFrame:
    """Match the dated measures to first visits again, without rows from after their `end`."""
    ends, parts = first.set_index("subject")["end"], [first[["visit"]]]
    for rows, window in dated:
        earlier = rows[rows["day"] <= rows["subject"].map(ends).astype(float)]
        values = within(nearest(first, earlier), window).drop(columns="gap")
        # Whoever has no dated row may have a general value, as in BIDS's participants.tsv.
        parts.append(
            values.where(first["subject"].isin(rows["subject"]), first[values.columns], axis=0)
        )
    return pd.concat(parts, axis=1).reset_index(drop=True)
