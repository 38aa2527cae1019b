"""The rows of a manifest, which a study and `alzfuse predict` read alike."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from alzfuse.cohort.readers.columns import names_for
from alzfuse.cohort.settings import DataSettings, Role
from alzfuse.tables.table import Table

SCAN_KINDS: tuple[Role, ...] = ("t1", "pet")


def header_names(required: Sequence[Role], settings: DataSettings) -> list[str]:
    """List every name that the required columns may have, by which the header row is found."""
    return [name for role in required for name in names_for(role, settings)]


def subject_column(table: Table, required: Sequence[Role], settings: DataSettings) -> str:
    """Check that the table has all required columns, and return the name of the subject's."""
    table.require_each(names_for(role, settings) for role in required)
    return table.require(*names_for("subject", settings))


def visit_names(
    table: Table, subjects: pd.Series, settings: DataSettings, days: pd.Series | None = None
) -> pd.Series:
    """Name each row by its subject, followed by its visit column or else its date in `days`."""
    tails = pd.Series(None, table.rows, dtype=object)
    if column := table.find(*names_for("visit", settings)):
        tails = table.ids(column, optional=True)
    if days is not None:
        tails = tails.fillna(days.dropna().map(lambda day: str(date.fromordinal(int(day)))))
    names = [
        f"{subject}_{tail}" if isinstance(tail, str) else subject
        for subject, tail in zip(subjects, tails, strict=True)
    ]
    return pd.Series(names, table.rows, dtype=object)


def is_repeated(names: pd.Series) -> pd.Series:
    """Mark the visits that share a name. Case is ignored, since the names become folders."""
    return names.map(str.casefold).duplicated(keep=False)


def scan_paths(table: Table, column: str) -> pd.Series:
    """Read the filled cells of a column of scans, with Windows' separators as slashes."""
    return table.text(column).dropna().map(lambda cell: cell.replace("\\", "/"))
