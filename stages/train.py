"""Cross-validate one branch, all models of `baselines` or `benchmark`, or the `nested` branches."""

from functools import partial

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.entry import publish
from alzfuse.core.files import write_json
from alzfuse.evaluation.predictions import empty_table, write_predictions
from alzfuse.models.contract import Model
from alzfuse.models.crossval import (
    NO_PLASMA_FILE,
    Fit,
    collect_diagnostics,
    collect_predictions,
    cross_validate,
)
from alzfuse.models.nesting import can_nest, nested_folds, with_outer_folds
from alzfuse.study import layout as study
from alzfuse.study.inputs import load_inputs
from alzfuse.study.models import branch_models, models_of
from stages.runner import run_stage

NESTED = "nested"


def main(group: str) -> None:
    if group == NESTED:
        _nest()
    else:
        _train(group)


def _train(group: str) -> None:
    models = models_of(group)
    fits = cross_validate(models, *load_inputs()) if models else []
    _publish(group, models, fits)
    cohort = Cohort.load(study.COHORT)
    collect = partial(collect_predictions, fits, cohort.labels(), cohort.description.classes)
    write_predictions(study.predictions_file(group), collect())
    if group in study.BRANCHES:
        write_predictions(study.predictions_file(f"no_plasma/{group}"), collect(NO_PLASMA_FILE))
    write_json(study.diagnostics_file(group), collect_diagnostics(fits))


def _nest() -> None:
    """The scores that the learned fusions train on. The table is empty where they cannot nest."""
    models = branch_models()
    if can_nest(models.values()):
        people, labels, classes, outer = load_inputs()
        folds = nested_folds(outer, labels)
        fits = cross_validate(models, people, labels, classes, folds)
        table = with_outer_folds(collect_predictions(fits, labels, classes), folds)
    else:
        models, fits, table = {}, [], empty_table(Cohort.load(study.COHORT).description.classes)
    _publish(NESTED, models, fits)
    write_predictions(study.predictions_file(NESTED), table)


def _publish(group: str, models: dict[str, Model], fits: list[Fit]) -> None:
    for fit in fits:
        publish(fit.folder, study.fit_folder(group, fit.name, fit.repeat, fit.fold))
    recipes = {
        name: model.model_dump(mode="json", exclude_unset=True) for name, model in models.items()
    }
    write_json(study.MODELS / group / "recipes.json", recipes)


if __name__ == "__main__":
    run_stage(main)
