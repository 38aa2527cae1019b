"""The one reader of people's tables.

Every column comes back as a series indexed by the file's row numbers. A cell that cannot be read
is reported with its row and comes back missing: to `findings` if given, or else at once as an
`InputError`.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from alzfuse.tables.findings import Finding, Findings, Refusal
from alzfuse.tables.sheets import NO_RESULT, Row, column_key, read_rows, tidy
from alzfuse.tables.values import DATE_ORDERS, DateOrder, date_readings, number_readings, uncensored

MISSING = frozenset(["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", ".", "-", "–"])
# Safe as a folder's name, in a page and in a spreadsheet.
SAFE_ID = re.compile(r"\w(?:[\w .+-]{0,78}\w)?")
ID_RULE = "Use up to 80 letters and digits, with spaces or _ . + - between them"


def read_table(
    path: Path, expected: Collection[str], findings: Findings, name: str = ""
) -> "Table":
    """Read a CSV or xlsx file. Its header is known by any of the `expected` column names."""
    name = name or str(path)
    return Table(name, read_rows(path, name, expected, findings), findings)


def frame_table(frame: pd.DataFrame, name: str) -> "Table":
    """Treat a DataFrame as a file with the same cells, so that it gets the same checks.

    Floats keep every digit, a named index becomes a column, and rows are numbered from 1.
    """
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(levels) if levels else frame
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return Table(name, list(enumerate([*map(str, row)] for row in (frame.columns, *cells))))


def stack(name: str, parts: Mapping[str, list[Row]], findings: Findings) -> "Table":
    """Join many small files' rows into one table, with every column that any of them has."""
    headers = {key: cell for rows in parts.values() for key, cell in _numbered(rows[0][1]) if cell}
    stacked, origins = [(0, list(headers.values()))], {}
    for file, ((_, header), *body) in parts.items():
        keys = [key for key, _ in _numbered(header)]
        for number, cells in body:
            values = dict(zip(keys, cells, strict=False))
            origins[len(stacked)] = file, number
            # A row of the wrong length stays so, and is reported with the rest.
            placed = [values.get(key, "") for key in headers] + cells[len(keys) :]
            stacked.append((len(stacked), [] if any(header[len(cells) :]) else placed))
    return Table(name, stacked, findings, origins)


def _numbered(header: list[str]) -> Iterator[tuple[tuple[str, int], str]]:
    """Number the columns that share a name, so that they stay apart."""
    seen: Counter[str] = Counter()
    for cell in header:
        key = column_key(cell)
        seen[key] += 1
        yield (key, seen[key]), cell


class Table:
    """A table of text cells, whose columns are found whatever their case and spacing.

    `headers` are the names as written. `people`, if set, says whom each row is about.
    """

    def __init__(
        self,
        name: str,
        rows: list[Row],
        findings: Findings | None = None,
        origins: Mapping[int, tuple[str, int]] | None = None,
    ) -> None:
        """`origins` gives each row's file and number there, if the rows are from several."""
        self.name, self.findings, self._origins = name, findings, origins or {}
        (_, header), *body = rows
        self.headers = [tidy(cell) for cell in header]
        self._keys = [column_key(cell) for cell in header]
        self._read: set[str] = set()
        self._cells = dict(body)
        self.people: pd.Series | None = None
        self._check_widths()

    def __len__(self) -> int:
        return len(self._cells)

    @property
    def rows(self) -> pd.Index:
        """The row numbers, as in the file."""
        return pd.Index(list(self._cells), dtype=int)

    @cached_property
    def files(self) -> pd.Series:
        """The file that each row is from."""
        names = [self._origins.get(row, (self.name,))[0] for row in self._cells]
        return pd.Series(names, self.rows, dtype=object)

    def place(self, row: int) -> str:
        """Say where a row is, for a message."""
        name, number = self._origins.get(row, (self.name, row))
        return f"{name}, row {number}" if number else name

    def unread(self) -> list[str]:
        """List the columns that nothing has asked for."""
        return [name for name in self.headers if name and column_key(name) not in self._read]

    def warn(self, rows: pd.Series, what: str) -> None:
        """Warn of the rows that are true."""
        assert self.findings is not None
        for row in rows.index[rows]:
            self.findings.warn(what, self.place(row))

    def pass_over(self, rows: pd.Series, why: str) -> None:
        """List the rows that are true as found and not used."""
        assert self.findings is not None
        self.findings.unused += (Finding(why, self.place(row)) for row in rows.index[rows])

    def keep(self, wanted: pd.Series) -> None:
        """Keep only the rows that are true."""
        self._cells = {row: self._cells[row] for row in wanted.index[wanted]}

    def find(self, *names: str) -> str | None:
        """Return the first of these names that is a column, or None."""
        return next((name for name in names if column_key(name) in self._keys), None)

    def require(self, *names: str) -> str:
        """Return the first of these names that is a column, or refuse the table."""
        self.require_each([names])
        return str(self.find(*names))

    def require_each(self, columns: Iterable[Sequence[str]]) -> None:
        """Refuse the table unless it has each column under one of its names."""
        missing = [" or ".join(names) for names in columns if not self.find(*names)]
        if not missing:
            return
        present = ", ".join(filter(None, self.headers[:30]))
        raise Refusal(
            f"there is no column {', and none '.join(missing)}. Add it, or correct its header",
            f"{self.name} (it has {present}{', ...' if len(self.headers) > 30 else ''})",
        )

    def cells(self, column: str) -> pd.Series:
        """Read a column as written, without outer spaces. A blank cell is the empty text."""
        key = column_key(self.require(column))
        if self._keys.count(key) > 1:
            raise Refusal(f"several columns are named {column}. Keep one", self.name)
        at = self._keys.index(key)
        self._read.add(key)
        texts = [tidy(cells[at]) for cells in self._cells.values()]
        for row, text in zip(self._cells, texts, strict=True):
            if "\ufffd" in text:
                what = f"{column} has characters that are not UTF-8. Save the file as CSV UTF-8"
                raise Refusal(what, self.place(row))
            if text == NO_RESULT:
                what = (
                    f"{column} has a formula without a saved result. Open the workbook in a "
                    "spreadsheet program, recalculate it and save it"
                )
                raise Refusal(what, self.place(row))
        return pd.Series(texts, self.rows, dtype=object)

    def text(self, column: str, codes: Collection[float] = ()) -> pd.Series:
        """Read a column as text. Blanks, words such as `NA`, and numeric `codes` are missing."""
        cells = self.cells(column)
        absent = [
            cell
            for cell in cells.unique()
            if cell.casefold() in MISSING or (codes and _plain_number(cell) in codes)
        ]
        return cells.mask(cells.isin(absent))

    def ids(self, column: str, optional: bool = False) -> pd.Series:
        """Read a column of ids that are safe as folder names.

        Leading zeros stay. Unless `optional`, every row needs one, and `NA` is an id too.
        """
        cells = self.text(column).fillna("") if optional else self.cells(column)
        mangled = self.mangled_ids(column, decimals=not optional)
        safe = cells.map(lambda cell: bool(SAFE_ID.fullmatch(cell))).astype(bool)
        if not optional:
            self.complain(cells == "", f"{column} is blank. Fill it in, or delete the row")
        unsafe = ~safe & ~mangled & (cells != "")
        self.complain(unsafe, f"{column} cannot be an id. {ID_RULE}", column)
        return cells.where(safe & ~mangled)

    def mangled_ids(self, column: str, decimals: bool = True) -> pd.Series:
        """Report, and mark, ids such as `1.23457E+11` and `3-Mar`; with `decimals`, `7.0` too."""
        cells = self.cells(column)
        mangled = cells.str.fullmatch(_MANGLED_ID).astype(bool)
        # Beside an id such as 7.1, the id 7.0 is meant.
        if decimals and not cells.str.fullmatch(r"\d+\.0*[1-9]\d*").any():
            mangled |= cells.str.fullmatch(r"\d+[.,]0+").astype(bool)
        self.complain(
            mangled,
            f"{column} has been turned into a number or a date, as spreadsheets do, and may have "
            "lost digits. Restore the ids from the original, and store the column as text",
            column,
        )
        return mangled

    def choice(
        self,
        column: str,
        meanings: Mapping[str, Any],
        codes: Collection[float] = (),
        hint: str = "",
    ) -> pd.Series:
        """Map each cell to its meaning. Case is ignored, and `1.0` is `1`."""
        known = {_spelling(word): meaning for word, meaning in meanings.items()}
        texts = self.text(column, codes)
        # A listed word wins over the same word's use for a missing value: a class may be `None`.
        cells = self.cells(column)
        spelt = cells.map({cell: _spelling(cell) for cell in cells.unique()})
        self.complain(
            texts.notna() & ~spelt.isin(known),
            f"{column} should be one of {', '.join(meanings)}. Correct the cell{hint}",
            column,
        )
        return spelt.map(known).astype(object)

    def numbers(
        self,
        column: str,
        low: float = -math.inf,
        high: float = math.inf,
        codes: Collection[float] = (),
        censored: bool = False,
        whole: bool = False,
        hint: str = "",
    ) -> pd.Series:
        """Read numbers between `low` and `high`, with a decimal point or comma.

        `codes` are missing. If `censored`, `<0.1` is read as its limit. `hint` ends the message for
        a value that is out of range.
        """
        texts = self.text(column, codes)
        meanings = {
            text: self._values(uncensored(text) if censored else text, low, high, whole)
            for text in texts.dropna().unique()
        }
        counts, numbers = _settle(texts, meanings)
        outside = (numbers < low) | (numbers > high)
        span = f"between {low:g} and {high:g}" if high < math.inf else f"at least {low:g}"
        for rows, what in (
            (counts == 0, f"is not a {'whole ' if whole else ''}number. Correct or empty the cell"),
            (counts > 1, "may hold decimals or thousands. Write it without a thousands separator"),
            (outside, f"should be {span}. Correct the value or its unit{hint}"),
        ):
            self.complain(rows, f"{column} {what}", column)
        return numbers.mask(outside)

    def _values(self, text: str, low: float, high: float, whole: bool) -> set[float]:
        """`1,234` is a decimal if the comma is the table's mark. If not, its range must tell."""
        readings = number_readings(text)
        values = {value for value in readings.values() if not whole or value.is_integer()}
        if len(values) < 2:
            return values
        if self._decimal_mark in text:
            return {readings[self._decimal_mark]}
        return {value for value in values if low <= value <= high} or {min(values)}

    def days(
        self, column: str, order: DateOrder | None = None, codes: Collection[float] = ()
    ) -> pd.Series:
        """Read dates as day numbers, as `date.toordinal` counts them.

        `03/04/2020` is read in the given `order`, or in the only one that fits the whole column.
        """
        texts = self.text(column, codes)
        readings = {text: date_readings(text) for text in texts.dropna().unique()}
        fitting = [
            each
            for each in DATE_ORDERS
            if all(each in found for found in readings.values() if found)
        ]
        orders = [order] if order else fitting or DATE_ORDERS
        meanings = {
            text: {found[each].toordinal() for each in orders if each in found}
            for text, found in readings.items()
        }
        counts, days = _settle(texts, meanings)
        self.complain(
            counts == 0,
            f"{column} is not a {f'{order} ' if order else ''}date. Write it as YYYY-MM-DD",
            column,
        )
        self.complain(
            counts > 1,
            f"{column} does not show which is the day and which the month. Write it as "
            "YYYY-MM-DD, or set data.date_order to day-first or month-first",
            column,
        )
        return days

    def complain(self, rows: pd.Series, what: str, column: str | None = None) -> None:
        """Report the rows that are true, quoting their cell of `column`. `what` names nobody."""
        if not rows.any():
            return
        findings = self.findings or Findings()
        cells = self.cells(column) if column else None
        for row in sorted(rows.index[rows]):
            person = None if self.people is None else self.people.get(row)
            quoted = "" if cells is None else f": {cells[row][:80]!r}"
            where = self.place(row) + quoted
            subject = person if isinstance(person, str) else None
            findings.problems.append(Finding(what, where, subject, in_table=True))
        if self.findings is None:
            findings.raise_problems()

    @cached_property
    def _decimal_mark(self) -> str:
        """A comma if the table has numbers that need one, and none that need a point."""
        marks = {
            found[1] or found[2]
            for cells in self._cells.values()
            for cell in cells
            if (found := _NEEDS_MARK.fullmatch(cell))
        }
        return "," if marks == {","} else "."

    def _check_widths(self) -> None:
        """A row of another length than the header has lost or gained a delimiter."""
        width = max((at + 1 for at, key in enumerate(self._keys) if key), default=0)
        rows = pd.Series(self._cells, self.rows, dtype=object)
        # A spreadsheet can hold jottings to the right of an empty column. They shift nothing.
        spills = any("".join(cells[width : width + 1]).strip() for cells in rows)
        end = width if spills else len(self._keys)
        long = rows.map(lambda cells: "".join(cells[end:]).strip() != "").astype(bool)
        short = rows.map(len) < width
        self.complain(
            long,
            "the row has more cells than the header. Put quotes around a cell that holds the "
            "delimiter, as a decimal comma does, or give the last column a name",
        )
        self.complain(
            short,
            "the row has fewer cells than the header, so one may be lost or the file cut short. "
            "Give every column a cell, even if empty, or delete the row",
        )
        self.keep(~long & ~short)


_MANGLED_ID = (
    r"\d(?:[.,]\d+)?[eE]\+\d+|\d\d?-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
    r"|\d{4}-\d\d-\d\d 00:00:00"
)
_NEEDS_MARK = re.compile(r"\s*-?(?:0([.,])\d+|\d+([.,])(?:\d{1,2}|\d{4,}))\s*")


def _settle(texts: pd.Series, meanings: Mapping[str, set[Any]]) -> tuple[pd.Series, pd.Series]:
    """How many meanings each cell has, and its value where it has just one."""
    counts = texts.map({text: len(found) for text, found in meanings.items()})
    values = texts.map({text: min(found) for text, found in meanings.items() if len(found) == 1})
    return counts, values.astype(float)


def _plain_number(text: str) -> float | None:
    values = set(number_readings(text).values())
    return values.pop() if len(values) == 1 else None


def _spelling(text: str) -> str:
    readings = number_readings(text)
    return repr(min(readings.values(), key=abs)) if readings else text.casefold()
