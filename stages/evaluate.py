"""Metrics, intervals and tests for every model of the study."""

import pandas as pd

from alzfuse.analysis.comparisons import Role
from alzfuse.analysis.evaluation import Context, evaluate
from alzfuse.analysis.outputs import write_plot_tables, write_statistics
from alzfuse.analysis.settings import EvaluateSettings
from alzfuse.cli import study
from alzfuse.cohort.cohort import PREALIGNED, Cohort
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json
from alzfuse.fusion.settings import FUSION, LEARNED
from alzfuse.scores.aligned import align, by_model
from alzfuse.scores.table import read_predictions
from stages.runner import run_stage

ROLES: dict[str, Role] = {
    **dict.fromkeys(study.BRANCHES, "branch"),
    FUSION: "fusion",
    "stack": "variant",
    "baselines": "baseline",
    "benchmark": "benchmark",
}


def main() -> None:
    settings = study.read_settings(EvaluateSettings, "evaluate")
    tables: dict[str, pd.DataFrame] = {}
    roles: dict[str, Role] = {}
    records = {}
    for group, role in ROLES.items():
        kept = {} if group == FUSION else read_json(study.diagnostics_file(group))
        for model, rows in by_model(read_predictions(study.predictions_file(group))):
            name = f"{group}.{model}" if model in tables else model
            tables[name], records[name] = rows, kept.get(model, [])
            roles[name] = "learned" if group == "stack" and model in LEARNED else role
            if role == "baseline" and any(record.get("voxels") for record in records[name]):
                roles[name] = "voxels"
    if not tables:
        raise InputError("this study has no model: set a branch, a baseline or a benchmark entry")
    switched_off = {*study.BRANCHES, FUSION, *LEARNED} - tables.keys()
    if switched_off.intersection(settings.primary or ()):
        print("evaluate.primary names a model that is switched off, so nothing is primary")
        settings = settings.model_copy(update={"primary": None})
    cohort = Cohort.load(study.COHORT)
    people, facts = cohort.subjects().set_index("subject"), cohort.description
    geometries = {scans["t1"].geometry for scans in cohort.scans.values() if "t1" in scans}
    context = Context(
        roles, people, facts.inputs, records, facts.synthetic, geometries == {PREALIGNED}
    )
    statistics = evaluate(align(tables), context, settings)
    write_statistics(study.METRICS, statistics)
    write_plot_tables(study.METRICS / "plots", statistics)


if __name__ == "__main__":
    run_stage(main)
