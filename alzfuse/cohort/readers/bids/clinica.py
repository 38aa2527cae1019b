"""What Clinica's OASIS converters write that other BIDS datasets do not."""

import pandas as pd

from alzfuse.cohort.readers.candidates import SEXES
from alzfuse.cohort.readers.columns import RATING_SCALES, USUAL_NAMES
from alzfuse.cohort.readers.matching import DAYS_PER_YEAR
from alzfuse.cohort.settings import DataSettings
from alzfuse.tables.findings import Refusal
from alzfuse.tables.table import Table

# So many people never share their session's CDR by chance.
MIN_COPIES = 20


def labelled_by_cdr(settings: DataSettings, participants: Table, sessions: Table) -> DataSettings:
    """Make CDR the label if the dataset is Clinica's conversion of OASIS.

    Clinica's diagnosis calls a CDR of 0.5 AD in OASIS-1, draws on later visits in OASIS-2, and is
    absent in OASIS-3.
    """
    if "label" in settings.columns:
        return settings
    tables, names = (sessions, participants), RATING_SCALES["cdr"][0]
    column = sessions.find(*names) or participants.find(*names)
    labelled = any(table.find(*USUAL_NAMES["label"]) for table in tables)
    if _has_prefix(participants, "OASIS"):
        column = column or participants.require(*names)
    elif not (
        _has_prefix(participants, "OAS2") or (_has_prefix(participants, "OAS3") and not labelled)
    ):
        column = None
    if column is None:
        return settings
    changes = {"columns": settings.columns | {"label": column}}
    return settings.model_copy(
        update=changes | {"classes": settings.classes or ("CN", "VMD", "AD")}
    )


def sex_codes(participants: Table) -> dict[str, str]:
    """Return the codes for sex, with OASIS-3's numbers, which the converter passes on."""
    return SEXES | ({"1": "M", "2": "F"} if _has_prefix(participants, "OAS3") else {})


def with_oasis3_days(clinical: pd.DataFrame, sessions: Table, people: pd.DataFrame) -> pd.DataFrame:
    """Add each session's day to Clinica's conversion of OASIS-3.

    Sessions are six-month bins with whole ages, but `source_session_id` has the day.
    """
    if "day" in clinical or not sessions.find("source_session_id"):
        return clinical
    days = sessions.cells("source_session_id").str.extract(r"^d(\d+)$", expand=False).astype(float)
    if days.isna().all():
        return clinical
    _refuse_copied_ratings(clinical)
    clinical = clinical.assign(day=days)
    if "age" in people:  # at entry, from which the days count
        exact = clinical["subject"].map(people["age"]) + clinical["day"] / DAYS_PER_YEAR
        clinical["age"] = exact.fillna(clinical["age"]) if "age" in clinical else exact
    return clinical


def _refuse_copied_ratings(clinical: pd.DataFrame) -> None:
    """The converter can join ratings by session alone, which gives everyone one person's."""
    if "cdr" not in clinical:
        return
    ratings = clinical.dropna(subset="cdr").groupby("session")["cdr"]
    if (ratings.size() - 1).sum() >= MIN_COPIES and ratings.nunique().max() == 1:
        raise Refusal(
            "everyone has the same CDR in each session, as when Clinica's OASIS-3 converter gives "
            "people each other's ratings. Fill the sessions tables' cdr from OASIS3_UDSb4_cdr.csv, "
            "by person and day"
        )


def _has_prefix(participants: Table, prefix: str) -> bool:
    return any(name.startswith(f"sub-{prefix}") for name in participants.cells("participant_id"))
