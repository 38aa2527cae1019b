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

from alzfuse.tables.findings import Findings, Refusal
from alzfuse.tables.unfetched import refuse_unfetched
from alzfuse.tables.values import number_readings

MAX_BYTES = 256 * 2**20
MAX_COLUMNS = 16_384
MAX_CELLS = 50_000_000
HEADER_WITHIN = 50
DELIMITERS = ",;\t|"
TOTALS = ("total", "total:", "totals", "grandtotal", "sum", "average", "mean")
# Stands for a formula whose result was never saved. No text table can hold a null.
NO_RESULT = "\0formula"

Row = tuple[int, list[str]]


def tidy(text: str) -> str:
    """Normalise Unicode, and drop outer, doubled, unbreakable and zero-width spaces."""
    text = unicodedata.normalize("NFC", text)  # an accented letter can be stored in two ways
    return " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())


def column_key(name: str) -> str:
    """Drop a header's case and spacing, so that `Subject ID` and `subject_id` agree."""
    return re.sub(r"[ _.]", "", tidy(name).casefold())


def read_rows(path: Path, name: str, expected: Collection[str], findings: Findings) -> list[Row]:
    """Read a CSV or xlsx file as (row number, cells), the header first.

    The header is the row that holds most `expected` names. Messages call the file `name`.
    `findings` is warned of every skipped row that is not blank.
    """
    try:
        refuse_unfetched(path, name)
        if not path.is_file():
            raise Refusal("there is no such file", name)
        _check_size(path.stat().st_size, name)
        if zipfile.is_zipfile(path):
            return padded(_excel_rows(path, name, expected, findings))  # it stores no empty tails
        return _text_rows(path, name, expected, findings)
    except OSError as error:
        raise Refusal(f"the file cannot be read: {error.strerror}", name) from None


def padded(rows: list[Row]) -> list[Row]:
    """Fill short rows with empty cells, up to the header's width."""
    return [(number, cells + [""] * (len(rows[0][1]) - len(cells))) for number, cells in rows]


def _text_rows(path: Path, name: str, expected: Collection[str], findings: Findings) -> list[Row]:
    data = path.read_bytes()
    # Unicode, by its byte-order mark. Other bytes matter only in a cell that is read.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise Refusal("this is neither text nor an .xlsx workbook. Save it as CSV UTF-8", name)
    matches, start, delimiter = _text_header(text, expected)
    if '"' in text and _text_header(text[: 2**16].replace('"', ""), expected)[0] > matches:
        raise Refusal(
            'the header has quotation marks too many, as in ""A"",""B"" or "A,B". Download or '
            "save the table again, with at most one pair around each cell",
            name,
        )
    if not matches:
        raise _no_header(name, expected)
    return _gather(_split(text, delimiter, name, strict=True), start, name, findings)


def _text_header(text: str, expected: Collection[str]) -> tuple[int, int, str]:
    """As `_header`, and the delimiter that shows it best."""
    found = [
        (*_header(_split(text, delimiter, "", strict=False), expected), delimiter)
        for delimiter in DELIMITERS
    ]
    return max(found, key=lambda each: each[0])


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


def _excel_rows(path: Path, name: str, expected: Collection[str], findings: Findings) -> list[Row]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()), name)
            xml = b"".join(archive.read(part) for part in archive.namelist() if ".xml" in part)
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            found = [(*_header(_sheet_rows(sheet), expected), sheet) for sheet in sheets]
            found = sorted((each for each in found if each[0]), key=lambda each: -each[0])
            if not found:
                raise _no_header(name, expected)
            (most, start, sheet), *others = found
            for matches, _, other in others:
                if matches == most:
                    what = "several sheets hold such a table. Keep one, or save it as CSV"
                    raise Refusal(what, name)
                findings.warn("a further sheet is not read", f"{name}, {other.title}")
            rows = _sheet_rows(sheet)
            if re.search(rb"<(?:\w+:)?f[ >]", xml):
                formulas = load_workbook(file, read_only=True)[sheet.title]
                rows = _computed_rows(sheet, formulas, b'fullCalcOnLoad="1"' in xml)
            return _gather(rows, start, name, findings)
    except Refusal:
        raise
    except Exception:  # openpyxl has no error type of its own for a damaged workbook
        raise Refusal(
            "this is not a sound .xlsx workbook. Save it again, or as CSV", name
        ) from None


def _sheet_cells(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    return sheet.iter_rows()


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    for number, cells in enumerate(_sheet_cells(sheet), 1):
        yield number, [_cell_text(cell) for cell in cells]


def _computed_rows(results: Any, formulas: Any, never_computed: bool) -> Iterator[Row]:
    """Mark formulas that were never computed: openpyxl saves no result, and XlsxWriter saves 0."""

    def text(result: Any, formula: Any) -> str:
        absent = result.value is None and result.data_type != "str"  # "" is a result too
        placeholder = never_computed and result.value == 0
        lacking = formula.data_type == "f" and (absent or placeholder)
        return NO_RESULT if lacking else _cell_text(result)

    pairs = zip(_sheet_cells(results), _sheet_cells(formulas), strict=True)
    for number, cells in enumerate(pairs, 1):
        yield number, list(map(text, *cells))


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


def _gather(rows: Iterator[Row], start: int, name: str, findings: Findings) -> list[Row]:
    """The header, which is at the position `start`, and the rows of data."""
    *above, header = islice(rows, start + 1)
    kept = [header]
    for number, cells in above:
        filled = list(filter(str.strip, cells))
        if len(filled) > max(2, len(header[1]) / 2) and any(map(_is_number, filled)):
            what = "a row of data lies above the header, as after sorting. Move the header up"
            raise Refusal(what, f"{name}, row {number}")
        if filled:
            findings.warn("a row above the header is skipped", f"{name}, row {number}")
    _check_shape(kept, name)
    for number, cells in rows:
        if cells == header[1]:
            findings.warn("a repeated header is skipped", f"{name}, row {number}")
        elif "".join(cells).strip():
            kept.append((number, cells))
            _check_shape(kept, name)
    while len(kept) > 1 and _ends_in_totals(kept):
        findings.warn("a row of totals or means is skipped", f"{name}, row {kept.pop()[0]}")
    return kept


def _ends_in_totals(rows: list[Row]) -> bool:
    """Whether the last row is a word such as Total, which no other row has, then only numbers."""
    word, *rest = filter(str.strip, rows[-1][1])
    return (
        column_key(word) in TOTALS
        and bool(rest)
        and all(cell == NO_RESULT or _is_number(cell) for cell in rest)
        and not any(word in cells for _, cells in rows[1:-1])
    )


def _is_number(cell: str) -> bool:
    return bool(number_readings(tidy(cell)))


def _check_shape(rows: list[Row], name: str) -> None:
    if len(rows[-1][1]) > MAX_COLUMNS or len(rows) * len(rows[0][1]) > MAX_CELLS:
        raise Refusal(
            f"a table may have {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. "
            "Leave out what the study does not need",
            name,
        )


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"a table may take {MAX_BYTES >> 20} MB. Leave out unneeded columns", name)


def _no_header(name: str, expected: Collection[str]) -> Refusal:
    return Refusal(
        f"no header was found. One of the first {HEADER_WITHIN} rows should name the columns "
        f"({', '.join(expected)}), with commas, semicolons or tabs between them",
        name,
    )
