"""Which of a person's visits they are scored on.

Later visits are kept only while the diagnosis holds, so having one is news from the future. They
may train a model, but do not stand for the person, unless the study pools them as the fusion paper
does.
"""

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.sources import source_of

ONLY_THE_FIRST = "later visit, as only the first is wanted"
AFTER_A_FAILED_FIRST = "later visit, after a first that failed QC"


def is_scored(cohort: Cohort) -> pd.Series:
    """Mark the rows of `cohort.visits` on which people are scored."""
    return ~cohort.visits.duplicated("subject") | cohort.description.pooled_visits


def availability(cohort: Cohort) -> pd.DataFrame:
    """Mark, by subject, who has each of the study's sources. Everyone has the table."""
    visits, people = cohort.visits[is_scored(cohort)], cohort.subjects().set_index("subject")
    has = {
        kind: people.index.isin(
            visits["subject"][[kind in cohort.scans.get(visit, ()) for visit in visits["visit"]]]
        )
        for kind in cohort.scan_kinds()
    }
    markers = [name for name in cohort.description.inputs if source_of(name) == "plasma"]
    return pd.DataFrame(has, people.index).assign(
        plasma=people[markers].notna().any(axis=1), table=True
    )


def optional_scans(cohort: Cohort) -> pd.DataFrame:
    """Mark, by subject, who has each scan that a person may lack."""
    return availability(cohort).filter(cohort.description.optional)


def without_failed(cohort: Cohort, reasons: dict[str, str]) -> Cohort:
    """Leave out the visits that failed QC, and everyone who then has none to be scored on."""
    visits = cohort.visits
    passed = ~visits["visit"].isin(reasons)
    kept = visits["subject"].isin(visits["subject"][passed & is_scored(cohort)])
    # These go first, since the flow counts a person under the reason that took their last visit.
    stranded = dict.fromkeys(visits["visit"][passed & ~kept], AFTER_A_FAILED_FIRST)
    return cohort.without(stranded).without(reasons)
