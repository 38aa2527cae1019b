"""Metrics, intervals and tests for every model of the study."""

import pandas as pd

from alzfuse.cohort.cohort import PREALIGNED, Cohort
from alzfuse.core.files import read_json
from alzfuse.evaluation.out_of_fold import align, by_model
from alzfuse.evaluation.outputs import write_plot_tables, write_statistics
from alzfuse.evaluation.predictions import read_predictions
from alzfuse.evaluation.roles import Role
from alzfuse.evaluation.settings import EvaluateSettings, unique_name
from alzfuse.evaluation.statistics import Context, evaluate
from alzfuse.fusion.settings import FUSION
from alzfuse.study import layout as study
from alzfuse.study.roles import role_of
from stages.runner import run_stage

GROUPS = (*study.BRANCHES, FUSION, "stack", "baselines", "benchmark")


def main() -> None:
    settings = study.read_settings(EvaluateSettings, "evaluate")
    tables: dict[str, pd.DataFrame] = {}
    roles: dict[str, Role] = {}
    records = {}
    for group in GROUPS:
        kept = {} if group == FUSION else read_json(study.diagnostics_file(group))
        for model, rows in by_model(read_predictions(study.predictions_file(group))):
            name = unique_name(group, model, tables)
            tables[name], records[name] = rows, kept.get(model, [])
            roles[name] = role_of(group, model, records[name])
    if set(settings.primary or ()) - tables.keys():
        print("evaluate.primary names a model that is switched off, so nothing is primary")
        settings = settings.model_copy(update={"primary": None})
    cohort = Cohort.load(study.COHORT)
    people, facts = cohort.subjects().set_index("subject"), cohort.description
    geometries = {scans["t1"].geometry for scans in cohort.scans.values() if "t1" in scans}
    context = Context(
        roles,
        people,
        facts.inputs,
        records,
        synthetic=facts.synthetic,
        prealigned=geometries == {PREALIGNED},
        pooled_visits=facts.pooled_visits,
    )
    statistics = evaluate(align(tables), context, settings)
    write_statistics(study.METRICS, statistics)
    write_plot_tables(study.METRICS / "plots", statistics)


if __name__ == "__main__":
    run_stage(main)
