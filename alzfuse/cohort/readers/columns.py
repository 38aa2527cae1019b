"""The columns of a manifest or of BIDS tables, whose names and labels the user chooses."""

from collections.abc import Mapping

import pandas as pd

from alzfuse.cohort.barred import DEFINES_THE_LABEL, is_label_like, refusal
from alzfuse.cohort.names import input_name, is_pattern, names_input, site_key
from alzfuse.cohort.readers.candidates import AGES, SEXES
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.inputs import (
    CODE_HINT,
    by_input_name,
    chosen_columns,
    read_numbers_or_text,
)
from alzfuse.cohort.settings import DataSettings, Role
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
RATING_SCALES = {
    "cdr": (("cdr", "cdr_global", "cdglobal"), 3),
    "mmse": (("mmse", "mms", "mmscore"), 30),
}
ADNI_GROUPS = {"SMC": "CN", "EMCI": "MCI", "LMCI": "MCI", "Dementia": "AD"}
UNREAD = "a column that is not read; data.inputs makes one an input"
_TAKEN = {
    *(*USUAL_NAMES, "day", "reason", "course", "berkeley_suvr", "t1_gap_days", "diagnosis"),
    *("later_label", "between_diagnoses", "follow_up_months", "gap", "end"),
}


def names_for(role: str, settings: DataSettings) -> tuple[str, ...]:
    """List the names that a column may have: the one in `data.columns`, or the usual ones.

    A further PET's column has that PET's name.
    """
    own = {**USUAL_NAMES, **{key: (name,) for key, name in settings.columns.items()}}
    return next((names for key, names in own.items() if key == role), (role,))


def read_columns(
    table: Table, settings: DataSettings, sexes: Mapping[str, str] = SEXES, *, label: bool = True
) -> pd.DataFrame:
    """Read those of `label, age, sex, site, day, cdr, mmse` that the table has."""
    rows = pd.DataFrame(index=table.rows)
    if label and (column := table.find(*names_for("label", settings))):
        hint = ", or map it to a class in data.labels"
        rows["label"] = table.choice(column, label_meanings(column, settings), hint=hint)
    if column := table.find(*names_for("age", settings)):
        rows["age"] = read_ages(table, column, settings)
    if column := table.find(*names_for("sex", settings)):
        rows["sex"] = table.choice(
            column,
            {**sexes, **settings.sexes, "O": None, "other": None},
            hint=", or map its codes in data.sexes",
        )
    if column := table.find(*names_for("site", settings)):
        rows["site"] = one_spelling(table.text(column))
    if column := table.find(*names_for("date", settings)):
        rows["day"] = table.days(column, settings.date_order)
    for name, (columns, high) in RATING_SCALES.items():
        if column := table.find(*columns):
            codes = (-1, -4, *settings.missing_codes.get(name, ()))
            rows[name] = table.numbers(column, 0, high, codes, hint=CODE_HINT)
    return rows


def read_ages(table: Table, column: str, settings: DataSettings) -> pd.Series:
    """Read a column of ages in years. BIDS's `89+` is read as 89."""
    codes = settings.missing_codes.get("age", ())
    youngest = AGES[0] if settings.min_age is None else 0  # min_age leaves the young out
    return table.numbers(column, youngest, AGES[1], codes, censored=True, hint=CODE_HINT)


def read_inputs(table: Table, settings: DataSettings) -> pd.DataFrame:
    """Read the columns named `plasma.<marker>`, and those of `data.inputs` that are there."""
    markers = sorted(
        (header for header in table.headers if header.lower().startswith("plasma.")), key=column_key
    )
    labels = set(map(column_key, names_for("label", settings)))
    roles = [name for role in (*USUAL_NAMES, *settings.pets) for name in names_for(role, settings)]
    chosen = [*markers, *chosen_columns(table, settings.inputs, [*roles, *_TAKEN])]
    inputs = {}
    for name, column in by_input_name(table, chosen, input_name).items():
        if column_key(column) in labels or (column in markers and is_label_like(column)):
            raise Refusal(refusal(column, DEFINES_THE_LABEL), table.name)
        if name in _TAKEN:
            raise Refusal(f"data.inputs: {column} has a meaning of its own. Remove or rename it")
        inputs[name] = (
            None if name in RATING_SCALES else read_numbers_or_text(table, column, name, settings)
        )
    return pd.DataFrame(inputs, table.rows)


def with_inputs(rows: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
    """Join `read_inputs` to `read_columns`, which has read any CDR and MMSE within their range."""
    return rows.join(inputs.drop(columns=list(RATING_SCALES), errors="ignore"))


def account_for_columns(download: Download, *tables: Table) -> None:
    """Check that every column that params name exists, and list those that were not read."""
    settings = download.settings
    for column in (*settings.columns.values(), *settings.inputs):
        if is_pattern(column):
            headers = (header for table in tables for header in table.headers)
            if not any(names_input(column, input_name(header)) for header in headers):
                download.findings.problem(f"data.inputs: no column matches {column!r}. Correct it")
        elif not any(table.find(column) for table in tables):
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
    return known.groupby(known.map(site_key)).transform("min").reindex(names.index)


def label_meanings(column: str, settings: DataSettings) -> dict[str, str | None]:
    """Map each word or code that a column of labels may hold to its class."""
    classes = settings.class_names
    known: dict[str, str | None] = {name: name for name in classes}
    if column_key(column) in map(column_key, RATING_SCALES["cdr"][0]):
        ratings = ("0", "0.5", "1", "2", "3")  # the last class takes all that remain
        known = {rating: classes[min(at, len(classes) - 1)] for at, rating in enumerate(ratings)}
    elif set(classes) <= {"CN", "MCI", "AD"}:
        known |= {group: name for group, name in ADNI_GROUPS.items() if name in classes}
    return known | settings.labels
