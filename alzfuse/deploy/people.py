"""New people, from a manifest or from one person's values, read as a study reads its own."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.indicators import add_indicators
from alzfuse.cohort.names import input_name
from alzfuse.cohort.readers.columns import RATING_SCALES, names_for, read_columns
from alzfuse.cohort.readers.inputs import by_input_name, read_input, read_levels
from alzfuse.cohort.readers.manifest_rows import (
    SCAN_KINDS,
    header_names,
    is_repeated,
    scan_paths,
    subject_column,
    visit_names,
)
from alzfuse.cohort.readers.single_scan import pet_at, scan_at
from alzfuse.cohort.scan_settings import TimingSettings
from alzfuse.cohort.settings import DataSettings, Role
from alzfuse.cohort.sources import title
from alzfuse.cohort.target import divide
from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.deploy.contents import Contents
from alzfuse.tables.findings import Finding, Findings, printable
from alzfuse.tables.sheets import column_key
from alzfuse.tables.table import Table, read_table
from alzfuse.tables.unfetched import UNFETCHED, is_unfetched, refuse_unfetched

REQUIRED: tuple[Role, ...] = ("subject", "age", "sex")
Timing = Mapping[str, Any] | None  # the keys of `TimingSettings`


@dataclass(frozen=True)
class NewPeople:
    """`visits` is indexed by each visit's name. `scans` name their files by absolute path.

    `sites` are by visit, and named as in the model's study. `differences` are from that study.
    """

    visits: pd.DataFrame
    scans: Mapping[str, Mapping[str, Scan]]
    unread: list[str]
    skipped: Sequence[Finding] = ()
    sites: Mapping[str, str] = field(default_factory=dict)
    differences: Sequence[str] = ()

    def has(self, visit: str, model: Contents) -> set[str]:
        """The sources that were given. Table measures count if they are as whole as the study's."""
        known = set(self.visits.loc[visit].dropna().index)
        needed = set(model.measures) - set(model.sometimes_missing)
        values = {
            "plasma": known.intersection(model.markers),
            "table": known.intersection(model.measures) and needed <= known,
        }
        return {*self.scans[visit], *(source for source, given in values.items() if given)}


def read_person(
    facts: Mapping[str, object],
    values: Sequence[tuple[str, object]],
    paths: Mapping[str, Path],
    model: Contents,
    timing: Timing = None,
) -> NewPeople:
    """`facts` are the subject, age, sex and site; `values` are any of the model's inputs."""
    known = {column_key(each): name for name in model.written_inputs for each in _spellings(name)}
    cells = dict(facts)
    for name, value in values:
        if column_key(name) not in known:
            choices = [_spellings(each)[-1] for each in model.written_inputs]
            hint = did_you_mean(name, choices) if choices else "it reads only age, sex and scans"
            raise InputError(f"this model has no input {name!r}: {hint}")
        if known[column_key(name)] in cells:
            raise InputError(f"{name} is given twice. Keep one value")
        cells[known[column_key(name)]] = value
    row = ["" if value is None else str(value) for value in cells.values()]
    visits = _read_visits(Table("as given", [(0, list(cells)), (0, row)], Findings()), model)
    for kind, path in paths.items():
        refuse_unfetched(path, str(path))
        if not path.exists():
            raise InputError(f"there is no {title(kind)} at {printable(str(path))}")
    scans = {
        kind: _scan(kind, path, model, timing)
        for kind, path in paths.items()
        if kind in model.sources
    }
    unread = [title(kind) for kind in paths if kind not in scans]
    visits = visits.set_index("visit")
    return NewPeople(visits, {visits.index[0]: scans}, unread, (), _sites(visits))


def read_manifest(path: Path, model: Contents, timing: Timing = None) -> NewPeople:
    """A row per visit. Relative paths start at the manifest's folder."""
    findings = Findings()
    table = read_table(path, header_names(REQUIRED, _settings(model)), findings)
    scans = {
        kind: _scans(table, kind, path.parent, model, timing)
        for kind in (*SCAN_KINDS, *model.pets)
        if kind in model.sources
    }
    visits = _read_visits(table, model)
    by_visit = {
        visit: {str(kind): found[row] for kind, found in scans.items() if row in found}
        for row, visit in visits["visit"].items()
    }
    visits = visits.set_index("visit")
    return NewPeople(visits, by_visit, table.unread(), findings.warnings, _sites(visits))


def _sites(visits: pd.DataFrame) -> dict[str, str]:
    return visits["site"].dropna().to_dict() if "site" in visits else {}


def _read_visits(table: Table, model: Contents) -> pd.DataFrame:
    """Raises every problem that the table has gathered."""
    assert table.findings is not None
    settings = _settings(model)
    subject = subject_column(table, REQUIRED, settings)
    visits = _read_facts(table, model, settings).assign(subject=table.ids(subject))
    inputs = {
        name: _read_input(table, name, model, settings)
        for name in map(model.written_as, model.all_inputs)
        if name not in RATING_SCALES or name not in visits
    }
    visits = add_indicators(visits.join(pd.DataFrame(inputs, table.rows)), model.levels)
    visits["visit"] = visit_names(table, visits["subject"], settings)
    table.findings.raise_problems()
    if visits.empty:
        raise InputError(f"{table.name} lists nobody. Add a row per person")

    twice = is_repeated(visits["visit"])
    table.complain(twice, "a person has several rows. Tell them apart in a column visit", subject)
    for role, remedy in (("age", "in years"), ("sex", "as F or M")):
        table.complain(visits[role].isna(), f"{role} is needed. Give it {remedy}")
    table.findings.raise_problems()
    return visits


def _read_facts(table: Table, model: Contents, settings: DataSettings) -> pd.DataFrame:
    """Age, sex and the like. The label is in the target's own column, if the table has that."""
    origin = model.origin
    if not origin.label_column:
        return read_columns(table, settings)
    column = table.find(origin.label_column)
    if column and origin.label_cuts:
        values = read_input(table, column, input_name(column), settings)
        labels = divide(values, origin.label_cuts, model.classes)
        return read_columns(table, settings, label=False).assign(label=labels)
    named = {"label": column or "label"}  # and never `diagnosis`, which is not what is predicted
    return read_columns(table, settings.model_copy(update={"columns": named}))


def _read_input(table: Table, name: str, model: Contents, settings: DataSettings) -> Any:
    if not (column := _input_column(table, name)):
        return math.nan
    if name not in model.levels:
        return read_input(table, column, name, settings)
    texts, known = read_levels(table, column, settings.codes_for(name)), model.levels[name]
    what = f"{column} should be one of the study's {', '.join(known)}. Correct or empty the cell"
    table.complain(texts.notna() & ~texts.isin(known), what, column)
    return texts


def _input_column(table: Table, name: str) -> str | None:
    """The column of this name, or else one that a study would so name, as `Left-Hippocampus`."""
    keys = set(map(column_key, _spellings(name)))
    alike = (header for header in table.headers if column_key(input_name(header)) in keys)
    return table.find(*_spellings(name)) or by_input_name(table, alike, lambda _: name).get(name)


def _settings(model: Contents) -> DataSettings:
    origin = model.origin
    return DataSettings(
        format="manifest",
        classes=model.classes,
        labels=origin.labels,
        missing_codes=origin.missing_codes,
    )


def _spellings(name: str) -> tuple[str, str]:
    return name, name.removeprefix("plasma.")


def _scans(
    table: Table, kind: str, folder: Path, model: Contents, timing: Timing
) -> dict[int, Scan]:
    if not (column := table.find(*names_for(kind, _settings(model)))):
        return {}
    paths = scan_paths(table, column).map(folder.joinpath)
    unfetched, exists = (paths.map(test).astype(bool) for test in (is_unfetched, Path.exists))
    table.complain(unfetched, UNFETCHED, column)
    table.complain(
        ~exists & ~unfetched, f"there is no such {title(kind)} file or folder. Correct it", column
    )
    assert table.findings is not None
    scans = {}
    for row, path in paths[exists].items():
        with table.findings.attempt():
            scans[row] = _scan(kind, path, model, timing)
    return scans


def _scan(kind: str, path: Path, model: Contents, timing: Timing) -> Scan:
    if kind == "t1":
        return scan_at(path)[1]
    if pet := model.pets.get(kind):
        return pet_at(path, **pet.model_dump(include=set(TimingSettings.model_fields)))[1]
    given = {key: value for key, value in (timing or {}).items() if value is not None}
    return pet_at(path, **{"pet_minutes": model.origin.pet_minutes} | given)[1]
