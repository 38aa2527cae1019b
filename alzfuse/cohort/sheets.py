"""From a text or Excel file to rows of text, starting at the header."""

import csv
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from alzfuse.cohort.findings import Refusal

MAX_BYTES = 256 * 2**20
MAX_COLUMNS = 16_384
MAX_CELLS = 50_000_000
HEADER_WITHIN = 50
DELIMITERS = ",;\t|"
TOTALS = ("total", "total:", "totals", "grandtotal", "sum", "average", "mean")

Row = tuple[int, list[str]]


def tidy(text: str) -> str:
    """Without what cannot be seen: outer, doubled, unbreakable and zero-width spaces."""
    text = unicodedata.normalize("NFC", text)  # an accented letter can be stored in two ways
    return " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())


def column_key(name: str) -> str:
    """A header without its case and spacing: `Subject ID`, `subject_id` and `SubjectID` agree."""
    return re.sub(r"[ _.]", "", tidy(name).casefold())


def read_rows(path: Path, name: str, expected: Collection[str]) -> list[Row]:
    """The header, which is the row that holds most `expected` names, and all rows below it."""
    try:
        if not path.is_file():
            raise Refusal("there is no such file", name)
        _check_size(path.stat().st_size, name)
        rows = _excel_rows if zipfile.is_zipfile(path) else _text_rows
        return rows(path, name, expected)
    except OSError as error:
        raise Refusal(f"the file cannot be read: {error.strerror}", name) from None


def padded(rows: list[Row]) -> list[Row]:
    """With empty cells up to the header's width."""
    return [(number, cells + [""] * (len(rows[0][1]) - len(cells))) for number, cells in rows]


def _text_rows(path: Path, name: str, expected: Collection[str]) -> list[Row]:
    data = path.read_bytes()
    # Unicode, by its byte-order mark. Other bytes matter only in a cell that is read.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise Refusal("this is neither text nor an .xlsx workbook. Save it as CSV UTF-8", name)
    found = {
        delimiter: _header(_split(text, delimiter, name, strict=False), expected)
        for delimiter in DELIMITERS
    }
    delimiter = max(found, key=lambda each: found[each][0])
    matches, start = found[delimiter]
    if not matches:
        raise _no_header(name, expected)
    return _gather(islice(_split(text, delimiter, name, strict=True), start, None), name)


def _split(text: str, delimiter: str, name: str, strict: bool) -> Iterator[Row]:
    # Spaces after a closing quote are harmless, but a strict reader would stop at them.
    if strict:
        text = re.sub(rf'" +(?=[{delimiter}\r\n]|$)', '"', text)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        if strict:
            what = 'a quotation mark is not closed. Close it, or write it twice ("") inside a cell'
            raise Refusal(what, f"{name}, row {number}") from None


def _excel_rows(path: Path, name: str, expected: Collection[str]) -> list[Row]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()), name)
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            found = [(*_header(_sheet_rows(sheet), expected), sheet) for sheet in sheets]
            most = max((matches for matches, _, _ in found), default=0)
            best = [(start, sheet) for matches, start, sheet in found if matches == most]
            if not most:
                raise _no_header(name, expected)
            if len(best) > 1:
                raise Refusal("several sheets hold such a table. Keep one, or save it as CSV", name)
            rows = _gather(islice(_sheet_rows(best[0][1]), best[0][0], None), name)
        return padded(rows)  # a workbook stores no trailing empty cells
    except Refusal:
        raise
    except Exception:  # openpyxl has no error type of its own for a damaged workbook
        raise Refusal(
            "this is not a sound .xlsx workbook. Save it again, or as CSV", name
        ) from None


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [_cell_text(cell) for cell in cells]


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # an id shown with leading zeros
    if isinstance(cell.value, float) and re.fullmatch(r"-?\d+\.\d{3}", str(cell.value)):
        return f"{cell.value}0"  # a true number: it must not look like grouped thousands
    return str(cell.value)


def _header(rows: Iterable[Row], expected: Collection[str]) -> tuple[int, int]:
    """How many expected names the likeliest header holds, and its position."""
    keys = {column_key(each) for each in expected}
    counts = [
        len(keys & {column_key(cell) for cell in cells[:MAX_COLUMNS]})
        for _, cells in islice(rows, HEADER_WITHIN)
    ]
    return (max(counts), counts.index(max(counts))) if counts else (0, 0)


def _gather(rows: Iterable[Row], name: str) -> list[Row]:
    kept: list[Row] = []
    for row in rows:
        if not kept or "".join(row[1]).strip():
            kept.append(row)
        if len(row[1]) > MAX_COLUMNS or len(kept) * len(kept[0][1]) > MAX_CELLS:
            raise Refusal(
                f"a table may have {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. "
                "Leave out what the study does not need",
                name,
            )
    # A spreadsheet's row of totals would pass for a person.
    while len(kept) > 1 and column_key(next(filter(str.strip, kept[-1][1]))) in TOTALS:
        kept.pop()
    return kept


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"a table may take {MAX_BYTES >> 20} MB. Leave out unneeded columns", name)


def _no_header(name: str, expected: Collection[str]) -> Refusal:
    return Refusal(
        f"no header was found. One of the first {HEADER_WITHIN} rows should name the columns "
        f"({', '.join(expected)}), with commas, semicolons or tabs between them",
        name,
    )
