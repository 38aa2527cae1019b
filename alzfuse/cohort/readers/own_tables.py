"""The user's own tables, joined to the visits by person, and by visit or nearest date."""

import posixpath
import re
from collections.abc import Mapping

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.names import is_pattern, slug
from alzfuse.cohort.readers.adni.tables import MISSING_CODES
from alzfuse.cohort.readers.candidates import Candidates
from alzfuse.cohort.readers.columns import USUAL_NAMES
from alzfuse.cohort.readers.download import Download, file_name
from alzfuse.cohort.readers.inputs import by_input_name, chosen_columns, read_numbers_or_text
from alzfuse.cohort.settings import TableSettings
from alzfuse.core.errors import did_you_mean
from alzfuse.tables.findings import Findings, Refusal
from alzfuse.tables.table import Table

# Columns that say whose a row is. As numbers, they would let a model learn who is who.
ID_COLUMNS = (
    *(name for role in ("subject", "visit", "date") for name in USUAL_NAMES[role]),
    *("id", "rid", "ptid", "imageuid", "loniuid", "viscode", "viscode2"),
)


def join_tables(found: Candidates, download: Download) -> None:
    """Add each table of `data.tables` to the visits, as the inputs `<name>.<column>`."""
    for name, settings in download.settings.tables.items():
        with download.findings.attempt():
            _join(name, settings, found, download)


def check_coverage(cohort: Cohort, names: Mapping[str, TableSettings], findings: Findings) -> None:
    """Report the people in the cohort whom a table lacks."""
    people = cohort.subjects().set_index("subject")
    for name, settings in names.items():
        columns = [each for each in cohort.description.inputs if each.startswith(f"{name}.")]
        lacking = people.index[people[columns].isna().all(axis=1)] if columns else []
        if columns and len(lacking) == len(people):
            what = f"data.tables.{name} joins to nobody in the cohort. Check its ids and dates"
            findings.problem(what, settings.file)
            continue
        for subject in lacking:
            findings.warn(f"someone has no value in data.tables.{name}, which is imputed", subject)


def _join(name: str, settings: TableSettings, found: Candidates, download: Download) -> None:
    key, data = f"data.tables.{name}", download.settings
    file = file_name(settings.file)
    if file not in download.files:
        hint = did_you_mean(file, download.tables(".*"))
        raise Refusal(f"{key}.file is not in the raw data's folder. Move or link it there", hint)
    subjects = (settings.subject,) if settings.subject else (*USUAL_NAMES["subject"], "ptid", "rid")
    table = download.read(file, subjects)
    column = table.require(*subjects)
    by, owners = _owners(table, column, settings, found.visits, data.format)
    if owners.isna().all():
        ours = found.visits.dropna(subset="visit")["visit" if settings.visit else "subject"]
        raise Refusal(
            f"{key} joins to nobody. Check subject and visit there, and the table's ids",
            f"{file} has {', '.join(table.cells(column)[:2])}; the study has {', '.join(ours[:2])}",
        )
    table.pass_over(owners.isna(), f"a row of {key} that joins to nobody")
    table.keep(owners.notna())
    owners = owners.dropna()
    table.people = owners.map(dict(zip(found.visits[by], found.visits["subject"], strict=True)))
    codes = MISSING_CODES if data.format == "adni" and column.upper() in ("RID", "PTID") else ()
    values = _values(table, name, settings, download, column, codes)
    keys = pd.DataFrame({by: owners})
    if settings.date:
        keys["day"] = table.days(settings.date, data.date_order, codes)
        table.warn(keys["day"].isna(), "a row has no date, so it is not used")
    keys = keys.dropna()
    table.complain(
        keys.duplicated(keep=False),
        f"{key} joins twice, as several rows are of one {'person and day' if settings.date else by}"
        ". Keep one, or tell them apart with visit or date there",
        column,
    )
    rows = keys.drop_duplicates().join(values)
    if settings.date:
        found.add_dated(rows, settings.days)
    else:
        found.visits = found.visits.join(rows.set_index(by), on=by)
    found.inputs += tuple(values)


def _values(
    table: Table,
    name: str,
    settings: TableSettings,
    download: Download,
    subject: str,
    codes: tuple[float, ...],
) -> pd.DataFrame:
    table.require_each([each] for each in settings.columns if not is_pattern(each))
    keys = [*ID_COLUMNS, *filter(None, (subject, settings.visit, settings.date))]
    chosen = chosen_columns(table, settings.columns, keys)
    values = {
        own: read_numbers_or_text(table, header, own, download.settings, codes)
        for own, header in by_input_name(table, chosen, lambda h: f"{name}.{slug(h)}").items()
    }
    if not values:
        raise Refusal(f"data.tables.{name}.columns chooses no column. Correct it", table.name)
    for own, column in values.items():
        if settings.range and pd.api.types.is_float_dtype(column):
            outside = column.notna() & ~column.between(*settings.range)
            table.warn(outside, f"a value is outside data.tables.{name}.range, so it is missing")
            values[own] = column.mask(outside)
    return pd.DataFrame(values, table.rows)


def _owners(
    table: Table, column: str, settings: TableSettings, visits: pd.DataFrame, format: str
) -> tuple[str, pd.Series]:
    """Return the column to join on, `subject` or `visit`, and each row's value of it."""
    table.mangled_ids(column)
    key = _adni_key if format == "adni" else _key
    cells = table.cells(column).map(key)
    people = {key(subject): subject for subject in visits["subject"].dropna()}
    if settings.visit:
        cells = cells.map(people).fillna("").map(key) + "_" + table.cells(settings.visit).map(_key)
    named = visits.dropna(subset="visit")
    named = named["visit"][named["visit"] != named["subject"]]
    levels = {"visit": {key(visit): visit for visit in named}, "subject": people}
    if settings.visit or settings.date:
        del levels["subject" if settings.visit else "visit"]
    # An id may be followed by more, as a folder of FreeSurfer's is, but only if no id is exact.
    for exact in (True, False):
        for by, known in levels.items():
            owners = cells.map(known) if exact else _by_prefix(cells, known)
            if by == "subject" and not exact and len(named):  # a session that is none of ours
                owners = owners.mask(table.cells(column).str.contains("ses-").astype(bool))
            if owners.notna().any():
                return by, owners
    return "subject", pd.Series(None, table.rows, dtype=object)


def _key(text: str) -> str:
    """An id without its folder, its case, or the `sub-` and `ses-` that BIDS puts before labels."""
    name = posixpath.basename(text.replace("\\", "/").rstrip("/")).casefold()
    return re.sub(r"^(?:sub|ses)-", "", name).replace("_ses-", "_")


def _adni_key(text: str) -> str:
    """As `_key`, with a PTID reduced to its RID, so that its site cannot pass for another RID."""
    return re.sub(r"^(?:\d{3}[\W_]s[\W_]|rid_|(?=\d+$))0*(?=\d)", "", _key(text))


def _by_prefix(cells: pd.Series, known: Mapping[str, str]) -> pd.Series:
    def owner(cell: str) -> str | None:
        starts = [cell[: match.start()] for match in re.finditer(r"[\W_]", cell)]
        return next(filter(None, map(known.get, reversed(starts))), None)

    return cells.map(owner)
