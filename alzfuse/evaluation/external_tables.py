"""Anyone's prediction tables, read as people save them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from alzfuse.cohort.names import MAX_CLASSES
from alzfuse.cohort.readers.candidates import SEXES
from alzfuse.cohort.readers.columns import one_spelling
from alzfuse.cohort.severity import SEVERITY
from alzfuse.core.errors import InputError
from alzfuse.evaluation.out_of_fold import OutOfFold, align, by_model
from alzfuse.evaluation.predictions import NOT_SCORED
from alzfuse.tables.findings import Findings, printable
from alzfuse.tables.sheets import read_rows
from alzfuse.tables.table import Table, frame_table

MAX_MODELS, MAX_ROWS, MAX_RUNS = 40, 1_000_000, 1000
MAX_FOLDS = 100
PROBABILITY = re.compile(r"p[ _.]+(.+)", re.IGNORECASE)

TableSource: TypeAlias = pd.DataFrame | Path
Tell = Callable[[str], None]


def read_external_tables(
    sources: Sequence[TableSource], classes: Sequence[str], tell: Tell
) -> OutOfFold:
    """Read and check prediction tables, and line up their models.

    `classes`, if not empty, gives their order. `tell` is called with a note on whatever was set
    aside. A DataFrame is called `table 1`, `table 2` and so on, by its place in `sources`.
    """
    titled = {
        str(source) if isinstance(source, Path) else f"table {number}": source
        for number, source in enumerate(sources, 1)
    }
    tables = [_open(source, title, ("subject", "label"), tell) for title, source in titled.items()]
    for table in tables:
        if not len(table):
            tell(f"{table.name} has no rows, and is left out")
    if not (tables := [table for table in tables if len(table)]):
        raise InputError("there is no prediction to evaluate")
    _check_limit(sum(map(len, tables)), MAX_ROWS, "rows")
    frames = [table for table in tables if isinstance(titled[table.name], pd.DataFrame)]
    classes = _classes(tables, frames, classes, tell)
    names = _names([Path(table.name) for table in tables])
    parts = {table.name: _read(table, names[Path(table.name)], classes) for table in tables}
    rows = pd.concat(parts, names=["table", "row"])
    _check_limit(rows["model"].nunique(), MAX_MODELS, "models")
    _check_model_names(rows)
    rows = rows.reset_index(drop=True)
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


def _open(source: TableSource, title: str, expected: Sequence[str], tell: Tell) -> Table:
    if isinstance(source, pd.DataFrame):
        return frame_table(source, title)
    findings = Findings()
    rows = read_rows(source, title, expected, findings)
    for skipped in findings.warnings:
        tell(f"{printable(skipped.where)}: {skipped.what}")
    return Table(title, rows)


def _subjects(table: Table) -> pd.Series:
    """Read the ids, taking `7.0` as `7`, since libraries write the same id either way."""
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
    """Map each class, in lower case, to its `p_` column."""
    matches = filter(None, map(PROBABILITY.fullmatch, table.headers))
    columns = {match[1].casefold(): match[0] for match in matches}
    if not 2 <= len(columns) <= MAX_CLASSES:
        raise InputError(
            f"{table.name}: needs a probability column for each of 2 to {MAX_CLASSES} classes, "
            f"such as p_CN, p_MCI and p_AD, but has {len(columns)}"
        )
    return columns


def _classes(
    tables: Sequence[Table], frames: Sequence[Table], given: Sequence[str], tell: Tell
) -> list[str]:
    """List the classes, mildest first, in the labels' commonest spelling.

    `frames` are the tables that came as DataFrames, whose order of columns is trusted.
    """
    orders = [list(_probability_columns(table)) for table in tables]
    keys = [name.casefold() for name in given] or orders[0]
    for table, order in zip(tables, orders, strict=True):
        if sorted(order) != sorted(keys):
            raise InputError(
                f"{table.name} has probabilities for {', '.join(order).upper()}, but "
                f"{'the given classes are' if given else f'{tables[0].name} for'} "
                f"{', '.join(keys).upper()}. All must name the same classes"
            )
    if given:
        return list(given)
    # A file's columns are often in alphabetical order, so a known order comes before theirs.
    known = _known_order(keys)
    kept = [list(_probability_columns(frame)) for frame in frames]
    if kept and all(order == kept[0] for order in kept):
        keys = kept[0]
    elif known:
        keys = known
    elif any(order != keys for order in orders):
        raise InputError(
            "the tables order their classes differently. Give --classes (in Python, classes=), "
            "mildest first"
        )
    spelt = {key: key.upper() for key in keys}
    for frame in frames[:1]:
        spelt |= {key: name[1:].lstrip(" _.") for key, name in _probability_columns(frame).items()}
    labels = tables[0].cells("label").value_counts().index[::-1]
    spelt |= {label.casefold(): label for label in labels}
    classes = [printable(spelt[key]) for key in keys]
    if known and keys != known:
        tell(
            f"the classes are taken in the columns' order, {', '.join(classes)}, which is not "
            "their usual order of severity. To change it, give classes=, mildest first"
        )
    return classes


def _known_order(keys: Sequence[str]) -> list[str] | None:
    if all(key in SEVERITY for key in keys):
        return sorted(keys, key=SEVERITY.index)
    if all(re.fullmatch(r"\d+(\.\d+)?", key) for key in keys):
        return sorted(keys, key=float)
    return None


def _check_model_names(rows: pd.DataFrame) -> None:
    """Tables may each hold some folds or repeats of a model, but not the same prediction."""
    for model, own in by_model(rows.reset_index("table")):
        keys = ["subject", "repeat"] if (own["repeat"] != "").all() else ["subject"]
        shared = own.groupby(keys)["table"].transform("nunique") > 1
        if shared.any():
            first, second, *_ = own.loc[shared, "table"].unique()
            raise InputError(
                f"{printable(first)} and {printable(second)} both have a model named {model!r}, "
                "with rows for the same people. Rename one in its model column"
            )


def _read(table: Table, name: str, classes: Sequence[str]) -> pd.DataFrame:
    def filled(column: str, values: pd.Series) -> pd.Series:
        table.complain(values.isna(), f"{column} has no value. Fill it in")
        return values

    def text(column: str, otherwise: str) -> pd.Series | str:
        if not table.find(column) or (table.cells(column) == "").all():
            return otherwise
        return filled(column, table.cells(column).replace("", None)).map(printable)

    def stage(column: str, *others: str) -> pd.Series:
        hint, known = ", or rename the p_ columns to match", (*classes, *others)
        return filled(column, table.choice(column, {each: each for each in known}, hint=hint))

    places = {"repeat": text("repeat", ""), "fold": text("fold", ""), "subject": _subjects(table)}
    rows = pd.DataFrame(
        {"model": text("model", printable(name)), **places, "label": stage("label")}
    )
    for column in ("repeat", "fold"):
        rows[column] = rows[column].str.replace(r"[.,]0+$", "", regex=True)
    columns = _probability_columns(table)
    has_decisions = table.find("decision")
    scored = table.cells("decision") != NOT_SCORED if has_decisions else pd.Series(True, table.rows)
    for each in classes:
        column = columns[each.casefold()]
        rows[f"p_{each}"] = table.numbers(column, 0, 1 + 1e-6)
        filled(column, rows[f"p_{each}"][scored])
    most_probable = np.array(classes)[rows.iloc[:, -len(classes) :].to_numpy().argmax(1)]
    blanks = [NOT_SCORED] * (not scored.all())
    return rows.assign(decision=stage("decision", *blanks) if has_decisions else most_probable)


def read_covariates(source: TableSource, subjects: pd.Series, tell: Tell) -> pd.DataFrame:
    """Read any of age, sex and site, indexed by subject. Each of `subjects` must have a row."""
    title = str(source) if isinstance(source, Path) else "covariates"
    table = _open(source, title, ("subject", "age", "sex", "site"), tell)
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
