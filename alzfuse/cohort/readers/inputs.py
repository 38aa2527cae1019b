"""A table's columns as inputs: chosen by name or pattern, and read as numbers or as text."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from unicodedata import normalize

import pandas as pd

from alzfuse.cohort.names import input_name, is_pattern, names_input
from alzfuse.cohort.settings import DataSettings
from alzfuse.tables.findings import Refusal
from alzfuse.tables.sheets import column_key
from alzfuse.tables.table import Table
from alzfuse.tables.values import number_readings, uncensored

CODE_HINT = ", or list a code for missing data in the study's data.missing_codes"
MAX_LEVELS = 20


def chosen_columns(
    table: Table, patterns: Collection[str], others: Collection[str] = ()
) -> Iterator[str]:
    """Yield the columns that these names and patterns choose.

    A pattern passes over the `others`, which have another use, and over free text.
    """
    taken = set(map(column_key, others))
    for pattern in patterns:
        if not is_pattern(pattern):
            yield from filter(table.find, [pattern])
            continue
        for header in filter(None, table.headers):
            matches = names_input(pattern, input_name(header))
            if matches and column_key(header) not in taken and not _is_free_text(table, header):
                yield header


def by_input_name(
    table: Table, columns: Iterable[str], name_of: Callable[[str], str]
) -> dict[str, str]:
    """Map each input's name to its column, and refuse two columns that would share a name."""
    named: dict[str, str] = {}
    for column in columns:
        first = named.setdefault(name := name_of(column), column)
        if column_key(first) != column_key(column):
            what = f"the columns {first} and {column} would both be the input {name}. Rename one"
            raise Refusal(what, table.name)
    return named


def read_input(
    table: Table, column: str, name: str, settings: DataSettings, codes: tuple[float, ...] = ()
) -> pd.Series:
    """Read `column` as the numbers of the input `name`. Its declared codes and `codes` are gaps."""
    # A negative concentration is a missing-value code, which must not pass for a measurement.
    low = 0 if name.startswith("plasma.") else -math.inf
    codes += settings.codes_for(name)
    return table.numbers(column, low, codes=codes, censored=True, hint=CODE_HINT)


def read_numbers_or_text(
    table: Table, column: str, name: str, settings: DataSettings, codes: tuple[float, ...] = ()
) -> pd.Series:
    """As `read_input`, but a column of categories gives their text, in lower case."""
    if name.startswith("plasma.") or not _is_text(table.text(column)):
        return read_input(table, column, name, settings, codes)
    if _is_free_text(table, column):
        raise Refusal(
            f"{column} holds text with too many different values for an input: the limit is "
            f"{MAX_LEVELS}, or half of its rows. Group them, or leave the column out",
            table.name,
        )
    return read_levels(table, column, codes + settings.codes_for(name))


def read_levels(table: Table, column: str, codes: tuple[float, ...] = ()) -> pd.Series:
    """Read categories. Here `none` is one of them, as in `medication: none`, and no gap."""
    cells = table.cells(column).map(_level).astype(object)
    return cells.where(table.text(column, codes).notna() | (cells == "none"))


def _level(cell: str) -> str:
    return normalize("NFKC", cell).casefold()


def _is_text(cells: pd.Series) -> bool:
    """Unless most of its values are words, a word in a column is a fault to report."""
    distinct = cells.dropna().unique()
    numbers = sum(bool(number_readings(uncensored(cell))) for cell in distinct)
    return 2 * numbers < len(distinct)


def _is_free_text(table: Table, column: str) -> bool:
    """Such as names, dates and comments. Levels reach git, as the names of inputs."""
    cells = table.text(column).dropna().map(_level)
    return _is_text(cells) and cells.nunique() > min(MAX_LEVELS, max(len(cells) / 2, 2))
