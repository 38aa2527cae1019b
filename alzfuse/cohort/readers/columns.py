"""The columns of a manifest or of BIDS tables, whose names and labels the user chooses."""

import math
import re
from collections.abc import Mapping

import pandas as pd

from alzfuse.cohort.readers.candidates import AGES, SEXES
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.settings import NOT_AN_INPUT, DataSettings, Role, is_label_like
from alzfuse.tables.findings import Finding, Refusal
from alzfuse.tables.sheets import column_key
from alzfuse.tables.table import Table

USUAL_NAMES: dict[Role, tuple[str, ...]] = {
    "subject": ("subject", "participant_id", "subject_id"),
    "visit": ("visit", "session", "session_id"),
    "date": ("date", "acq_time", "examination_date"),
    "label": ("label", "diagnosis", "dx", "group"),
    "age": ("age",),
    "sex": ("sex", "gender"),
    "site": ("site",),
    "t1": ("t1", "t1w"),
    "pet": ("pet",),
}
SCORES = {"cdr": (("cdr", "cdr_global", "cdglobal"), 3), "mmse": (("mmse", "mms", "mmscore"), 30)}
ADNI_GROUPS = {"SMC": "CN", "EMCI": "MCI", "LMCI": "MCI", "Dementia": "AD"}
CODE_HINT = ", or list a code for missing data in the study's data.missing_codes"
UNREAD = "a column that is not read; data.inputs makes one an input"
_TAKEN = {*USUAL_NAMES, "day", "reason", "course", "berkeley_suvr", "t1_gap_days"}


def names_for(role: Role, settings: DataSettings) -> tuple[str, ...]:
    """List the names that a column may have: the one in `data.columns`, or the usual ones."""
    return (settings.columns[role],) if role in settings.columns else USUAL_NAMES[role]


def read_columns(
    table: Table, settings: DataSettings, sexes: Mapping[str, str] = SEXES
) -> pd.DataFrame:
    """Read those of `label, age, sex, site, day, cdr, mmse` that the table has."""
    rows = pd.DataFrame(index=table.rows)
    if column := table.find(*names_for("label", settings)):
        hint = ", or map it to a class in data.labels"
        rows["label"] = table.choice(column, _labels(column, settings), hint=hint)
    if column := table.find(*names_for("age", settings)):
        codes = settings.missing_codes.get("age", ())
        # Censored, because BIDS writes 89+.
        rows["age"] = table.numbers(column, *AGES, codes, censored=True, hint=CODE_HINT)
    if column := table.find(*names_for("sex", settings)):
        rows["sex"] = table.choice(column, {**sexes, "O": None, "other": None})
    if column := table.find(*names_for("site", settings)):
        rows["site"] = one_spelling(table.text(column))
    if column := table.find(*names_for("date", settings)):
        rows["day"] = table.days(column, settings.date_order)
    for name, (columns, high) in SCORES.items():
        if column := table.find(*columns):
            codes = (-1, -4, *settings.missing_codes.get(name, ()))
            rows[name] = table.numbers(column, 0, high, codes, hint=CODE_HINT)
    return rows


def read_inputs(table: Table, settings: DataSettings) -> pd.DataFrame:
    """Read the columns named `plasma.<marker>`, and those of `data.inputs` that are there."""
    markers = sorted(
        (header for header in table.headers if header.lower().startswith("plasma.")), key=column_key
    )
    label = {column_key(name) for name in names_for("label", settings)}
    inputs = pd.DataFrame(index=table.rows)
    for column in (*markers, *filter(table.find, settings.inputs)):
        name = input_name(column)
        if is_label_like(column) or column_key(column) in label:
            raise Refusal(f"{column} {NOT_AN_INPUT}", table.name)
        if name in _TAKEN:
            raise Refusal(f"data.inputs: {column} has a meaning of its own. Remove or rename it")
        inputs[name] = read_input(table, column, name, settings)
    return inputs


def read_input(
    table: Table, column: str, name: str, settings: DataSettings, codes: tuple[float, ...] = ()
) -> pd.Series:
    """Read `column` as the input `name`. Its declared codes are missing, and so are `codes`."""
    # A negative concentration is a missing-value code, which must not pass for a measurement.
    low = 0 if name.startswith("plasma.") else -math.inf
    codes += settings.codes_for(name)
    return table.numbers(column, low, codes=codes, censored=True, hint=CODE_HINT)


def input_name(column: str) -> str:
    """Turn a header into an input's name, as `Plasma NfL` into `plasma.nfl`."""
    return re.sub(r"^plasma_(?=.)", "plasma.", re.sub(r"[\W_]+", "_", column.lower()).strip("_"))


def account_for_columns(download: Download, *tables: Table) -> None:
    """Check that every column that params name exists, and list those that were not read."""
    settings = download.settings
    for column in (*settings.columns.values(), *settings.inputs):
        if not any(table.find(column) for table in tables):
            with download.findings.attempt():
                tables[0].require(column)
    for table in tables:
        for header in table.unread():
            download.findings.unused.append(Finding(UNREAD, f"{table.name}: {header}"))
            if header.lower().startswith("plasma"):
                download.findings.warn(
                    "a column is not read as plasma. For a marker, name it plasma.<marker>",
                    f"{table.name}: {header}",
                )


def one_spelling(names: pd.Series) -> pd.Series:
    """Give variants such as `North` and `north.` one spelling, so that they are one site."""
    known = names.dropna()
    return known.groupby(known.map(column_key)).transform("min").reindex(names.index)


def _labels(column: str, settings: DataSettings) -> dict[str, str | None]:
    normal, mild, demented = classes = settings.class_names
    known: dict[str, str | None] = {name: name for name in classes}
    if column_key(column) in map(column_key, SCORES["cdr"][0]):
        known = {"0": normal, "0.5": mild, "1": demented, "2": demented, "3": demented}
    elif classes == ("CN", "MCI", "AD"):
        known |= ADNI_GROUPS
    return known | settings.labels
