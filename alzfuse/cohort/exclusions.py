"""The user's own list of people and visits to leave out."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.eligibility import BY_HAND
from alzfuse.tables.findings import Findings, Refusal
from alzfuse.tables.sheets import Row, padded, read_rows
from alzfuse.tables.table import Table

SUBJECT_COLUMNS = ("subject", "ptid", "participant_id", "subject_id", "id")


def read_exclusions(
    path: Path, known: pd.DataFrame, findings: Findings
) -> tuple[set[str], set[str]]:
    """Read which of the `known` subjects and visits the file excludes.

    A row with a visit means that one alone.

    Any other column, such as a reason, is the user's own and is never read.
    """
    rows = _rows(path, findings)
    _check_header_is_first(path, rows[0][0], known)
    table = Table(path.name, padded(rows), findings)  # typed by hand, a row may end early
    table.require(*SUBJECT_COLUMNS, "visit")
    subjects = _named(table, table.find(*SUBJECT_COLUMNS), known["subject"])
    visits = _named(table, table.find("visit"), known["visit"].dropna())
    blank = ~table.rows.isin([*subjects, *visits])
    table.complain(pd.Series(blank, table.rows), "the row names no subject and no visit")
    owners = dict(zip(known["visit"], known["subject"], strict=True))
    foreign = [
        row
        for row, names in visits.items()
        if subjects.get(row) and not {owners[name] for name in names} <= subjects[row]
    ]
    table.complain(pd.Series(True, foreign), "the visit is another person's. Correct the row")
    people = {name for row, names in subjects.items() if row not in visits for name in names}
    return people, {name for names in visits.values() for name in names}


def count_exclusions(path: Path) -> int:
    """Count the file's rows, without its header."""
    return len(_rows(path, Findings())) - 1


def without_names(cohort: Cohort) -> Cohort:
    """Remove the ids of people who were wholly excluded by hand. They are still counted."""
    excluded = cohort.excluded
    others = [*cohort.visits["subject"], *excluded["subject"][excluded["reason"] != BY_HAND]]
    gone = ~excluded["subject"].isin(others)
    numbers = excluded["subject"].where(gone).factorize()[0] + 1
    blanks = pd.Series([f"(unnamed {number})" for number in numbers], excluded.index, object)
    return replace(
        cohort,
        excluded=excluded.assign(
            subject=excluded["subject"].mask(gone, blanks),
            visit=excluded["visit"].mask(gone & excluded["visit"].notna(), blanks),
        ),
    )


def _rows(path: Path, findings: Findings) -> list[Row]:
    return read_rows(path, path.name, (*SUBJECT_COLUMNS, "visit", "reason"), findings)


def _check_header_is_first(path: Path, header: int, known: pd.DataFrame) -> None:
    """Sorting a sheet can move its header down, and rows above a header pass for a title."""
    for column in ("subject", "visit") if header > 1 else ():
        try:
            first = read_rows(path, path.name, list(known[column].dropna()), Findings())[0][0]
        except Refusal:  # no row names any of these
            continue
        if first < header:
            what = "someone is listed above the header. Make the header the first row"
            raise Refusal(what, f"{path.name}, row {first}")


def _named(table: Table, column: str | None, known: Iterable[str]) -> dict[int, set[str]]:
    """What each filled cell names. A mistyped id would leave someone in, so it is refused."""
    if column is None:
        return {}
    names = {name.casefold(): name for name in known}
    cells = table.cells(column)
    named = {row: _matching(cell.casefold(), names) for row, cell in cells.items() if cell}
    table.complain(
        pd.Series({row: not found for row, found in named.items()}, dtype=bool),
        f"the download has no such {column} to exclude. Correct it, or delete the row",
        column,
    )
    return named


def _matching(pattern: str, names: dict[str, str]) -> set[str]:
    if "*" in pattern:
        return {name for key, name in names.items() if fnmatchcase(key, pattern)}
    return {names[pattern]} if pattern in names else set()
