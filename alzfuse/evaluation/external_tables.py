"""Anyone's prediction tables, read as people save them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.readers.candidates import SEXES
from alzfuse.cohort.readers.columns import one_spelling
from alzfuse.core.errors import InputError
from alzfuse.evaluation.out_of_fold import OutOfFold, align, by_model
from alzfuse.tables.findings import Findings, printable
from alzfuse.tables.sheets import read_rows
from alzfuse.tables.table import Table

MAX_CLASSES, MAX_MODELS, MAX_ROWS, MAX_RUNS = 10, 40, 1_000_000, 1000
MAX_FOLDS = 100
PROBABILITY = re.compile(r"p[ _.]+(.+)", re.IGNORECASE)
# The usual names of stages, mildest first. Libraries often write them in alphabetical order.
SEVERITY = (
    *("cn", "cu", "nc", "nl", "hc", "control", "normal", "nondemented"),
    *("smc", "scd", "emci", "smci", "mci", "vmd", "pmci", "lmci"),
    *("ad", "dem", "dementia", "demented"),
)


def read_external_tables(
    paths: Sequence[Path], classes: Sequence[str], tell: Callable[[str], None]
) -> OutOfFold:
    """`classes`, if not empty, gives their order. `tell` hears of whatever was set aside."""
    tables = {path: _open(path, ("subject", "label"), tell) for path in dict.fromkeys(paths)}
    for path in [path for path, table in tables.items() if not len(table)]:
        tell(f"{tables.pop(path).name} has no rows, and is left out")
    if not tables:
        raise InputError("there is no prediction to evaluate")
    _check_limit(sum(map(len, tables.values())), MAX_ROWS, "rows")
    classes = _classes(list(tables.values()), classes)
    names = _names(list(tables))
    rows = pd.concat([_read(table, names[path], classes) for path, table in tables.items()])
    _check_limit(rows["model"].nunique(), MAX_MODELS, "models")
    # A lone repeat is the same repeat, whatever its name.
    rows.loc[rows.groupby("model")["repeat"].transform("nunique") == 1, "repeat"] = ""
    if rows["fold"].nunique() > MAX_FOLDS:
        tell(f"folds are ignored: there are over {MAX_FOLDS}, as in leave-one-out")
        rows["fold"] = ""
    elif (rows["fold"] == "").any() and (rows["fold"] != "").any():
        tell("folds are ignored, because not every table has them")
        rows["fold"] = ""
    _check_limit(len(rows[["repeat", "fold"]].drop_duplicates()), MAX_RUNS, "repeats x folds")
    return align(dict(by_model(rows)))


def _open(path: Path, expected: Sequence[str], tell: Callable[[str], None]) -> Table:
    findings = Findings()
    rows = read_rows(path, str(path), expected, findings)
    for skipped in findings.warnings:
        tell(f"{printable(skipped.where)}: {skipped.what}")
    return Table(str(path), rows)


def _subjects(table: Table) -> pd.Series:
    """Libraries write the id 7 as `7.0` in one table and not in the next, and lose nothing."""
    table.mangled_ids("subject", decimals=False)
    cells = table.cells("subject")
    table.complain(cells == "", "subject has no value. Fill it in")
    return cells.str.replace(r"^(\d+)[.,]0$", r"\1", regex=True).map(printable)


def _check_limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(f"the tables hold {count:,} {what}, and the limit is {most:,}. Give fewer")


def _names(paths: Sequence[Path]) -> dict[Path, str]:
    """The file's name, or its whole path where two share a name."""
    stems = Counter(path.stem for path in paths)
    return {path: path.stem if stems[path.stem] == 1 else path.as_posix() for path in paths}


def _probability_columns(table: Table) -> dict[str, str]:
    """By class, in lower case, its column."""
    matches = filter(None, map(PROBABILITY.fullmatch, table.headers))
    columns = {match[1].casefold(): match[0] for match in matches}
    if not 2 <= len(columns) <= MAX_CLASSES:
        raise InputError(
            f"{table.name}: needs a probability column for each of 2 to {MAX_CLASSES} classes, "
            f"such as p_CN, p_MCI and p_AD, but has {len(columns)}"
        )
    return columns


def _classes(tables: Sequence[Table], given: Sequence[str]) -> list[str]:
    """In order of severity, and spelt as the labels mostly are."""
    orders = [list(_probability_columns(table)) for table in tables]
    keys = [name.casefold() for name in given] or orders[0]
    for table, order in zip(tables, orders, strict=True):
        if sorted(order) != sorted(keys):
            raise InputError(
                f"{table.name} has probabilities for {', '.join(order).upper()}, but "
                f"{'--classes names' if given else f'{tables[0].name} for'} "
                f"{', '.join(keys).upper()}. All must name the same classes"
            )
    if given:
        return list(given)
    if all(key in SEVERITY for key in keys):
        keys = sorted(keys, key=SEVERITY.index)
    elif all(re.fullmatch(r"\d+(\.\d+)?", key) for key in keys):
        keys = sorted(keys, key=float)
    elif any(order != keys for order in orders):
        raise InputError(
            "the tables order their classes differently. Give --classes, mildest first"
        )
    spelt = {
        label.casefold(): label for label in tables[0].cells("label").value_counts().index[::-1]
    }
    return [printable(spelt.get(key, key.upper())) for key in keys]


def _read(table: Table, name: str, classes: Sequence[str]) -> pd.DataFrame:
    def filled(column: str, values: pd.Series) -> pd.Series:
        table.complain(values.isna(), f"{column} has no value. Fill it in")
        return values

    def text(column: str, otherwise: str) -> pd.Series | str:
        if not table.find(column) or (table.cells(column) == "").all():
            return otherwise
        return filled(column, table.cells(column).replace("", None)).map(printable)

    def stage(column: str) -> pd.Series:
        hint = ", or rename the p_ columns to match"
        return filled(column, table.choice(column, {each: each for each in classes}, hint=hint))

    places = {"repeat": text("repeat", ""), "fold": text("fold", ""), "subject": _subjects(table)}
    rows = pd.DataFrame(
        {"model": text("model", printable(name)), **places, "label": stage("label")}
    )
    for column in ("repeat", "fold"):
        rows[column] = rows[column].str.replace(r"[.,]0+$", "", regex=True)
    columns = _probability_columns(table)
    for each in classes:
        column = columns[each.casefold()]
        rows[f"p_{each}"] = filled(column, table.numbers(column, 0, 1 + 1e-6))
    most_probable = np.array(classes)[rows.iloc[:, -len(classes) :].to_numpy().argmax(1)]
    return rows.assign(decision=stage("decision") if table.find("decision") else most_probable)


def read_covariates(path: Path, subjects: pd.Series, tell: Callable[[str], None]) -> pd.DataFrame:
    """Any of age, sex and site, indexed by subject."""
    table = _open(path, ("subject", "age", "sex", "site"), tell)
    table.require("age", "sex", "site")
    readers = {
        "age": lambda: table.numbers("age", 0, 120),
        "sex": lambda: table.choice("sex", SEXES),
        "site": lambda: one_spelling(table.text("site")).map(printable, na_action="ignore"),
    }
    columns = {name: read() for name, read in readers.items() if table.find(name)}
    people = pd.DataFrame({"subject": _subjects(table), **columns}).drop_duplicates()
    table.complain(
        people.duplicated("subject"), "this subject has another, different row. Keep one"
    )
    if missing := sorted(set(subjects) - set(people["subject"])):
        raise InputError(
            f"{table.name} has no row for {missing[0]!r} ({len(missing)} in all). Add them"
        )
    return people.set_index("subject")
