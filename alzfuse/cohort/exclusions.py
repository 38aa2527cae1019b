"""The user's own list of people and visits to leave out."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from alzfuse.cohort.findings import Findings, Refusal
from alzfuse.cohort.tables import read_table

SUBJECT_COLUMNS = ("subject", "ptid", "participant_id", "subject_id", "id")


def read_exclusions(
    path: Path, subjects: Collection[str], visits: Collection[str], findings: Findings
) -> tuple[set[str], set[str]]:
    """The people and the visits that the file names. A row with a visit means that visit alone.

    Any other column, such as a reason, is the user's own and is never read.
    """
    table = read_table(path, (*SUBJECT_COLUMNS, "visit", "reason"), findings, path.name)
    columns = table.find(*SUBJECT_COLUMNS), table.find("visit")
    if not any(columns):
        raise Refusal("there is no column subject or visit. Add one", path.name)
    blank = pd.Series("", table.rows, dtype=object)
    people = table.cells(columns[0]) if columns[0] else blank
    sessions = table.text("visit").fillna("") if columns[1] else blank
    table.complain((people == "") & (sessions == ""), "the row names no subject and no visit")
    found = []
    for column, cells, known in zip(
        columns, (people.mask(sessions != "", ""), sessions), (subjects, visits), strict=True
    ):
        names = {name.casefold(): name for name in known}
        matches = {cell: _matching(cell.casefold(), names) for cell in cells.unique() if cell}
        table.complain(
            cells.isin([cell for cell, named in matches.items() if not named]),
            f"the download has no such {column} to exclude. Correct it, or delete the row",
            column,
        )
        found.append({name for named in matches.values() for name in named})
    return found[0], found[1]


def _matching(pattern: str, names: dict[str, str]) -> list[str]:
    if "*" in pattern:
        return [name for key, name in names.items() if fnmatchcase(key, pattern)]
    return [names[pattern]] if pattern in names else []
