"""What a study's models said of its held-out people."""

from typing import NamedTuple

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.files import read_json
from alzfuse.evaluation.diagnostics import Records
from alzfuse.evaluation.out_of_fold import align, by_model
from alzfuse.evaluation.predictions import read_predictions
from alzfuse.evaluation.roles import IMAGES, Role, reads_of
from alzfuse.evaluation.settings import unique_name
from alzfuse.fusion.settings import FUSION, LEARNED
from alzfuse.study.folder import BASELINES, BENCHMARK, BRANCHES, StudyFolder
from alzfuse.study.models import fusion_settings
from alzfuse.uncertainty.crossfit import HeldOut

STACK = "stack"
GROUPS = (BRANCHES, FUSION, STACK, BASELINES, BENCHMARK)
NO_PLASMA = f"no_plasma/{BRANCHES}"


class StudyPredictions(NamedTuple):
    """By each model's name in the results: its table, its role and its diagnostics per fold."""

    tables: dict[str, pd.DataFrame]
    roles: dict[str, Role]
    records: dict[str, Records]


def all_predictions(study: StudyFolder) -> StudyPredictions:
    """Those of every branch, fusion, baseline and benchmark model."""
    found = StudyPredictions({}, {}, {})
    for group in GROUPS:
        kept = {} if group == FUSION else read_json(study.diagnostics_file(group))
        for model, rows in by_model(read_predictions(study.predictions_file(group))):
            name = unique_name(group, model, found.tables)
            found.tables[name], found.records[name] = rows, kept.get(model, [])
            found.roles[name] = role_of(group, model, found.records[name])
    return found


def role_of(group: str, model: str, records: Records) -> Role:
    """A model's part in the comparisons, from its group and from what it read."""
    if group == BASELINES:
        if any(record.get("voxels") for record in records):
            return "voxels"
        return "regions" if set(IMAGES) & set(reads_of(records) or ()) else "baseline"
    if group == STACK:
        if not all(record.get("nested") for record in records):
            return "unnested"
        return "learned" if model in LEARNED else "variant"
    return "fusion" if group == FUSION else "benchmark" if group == BENCHMARK else "branch"


def branch_tables(study: StudyFolder) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Each branch's prediction table, and one with the same columns and no row."""
    table = read_predictions(study.predictions_file(BRANCHES))
    return dict(by_model(table)), table.iloc[:0]


def load_held_out(study: StudyFolder, cohort: Cohort) -> HeldOut | None:
    """The branches' predictions with and without plasma. None if there is no branch."""
    tables, _ = branch_tables(study)
    if not tables:
        return None
    branches = align(tables)
    people = cohort.subjects().set_index("subject").loc[branches.people["subject"]]
    records = read_json(study.diagnostics_file(BRANCHES))
    return HeldOut(
        branches,
        align(dict(by_model(read_predictions(study.predictions_file(NO_PLASMA))))),
        people.filter(regex=r"^plasma\.").notna().any(axis=1).to_numpy(),
        {name: records[name][0]["reads"] for name in tables},
        fusion_settings(study),
    )
