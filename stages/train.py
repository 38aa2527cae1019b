"""Cross-validate one branch, or all models of `baselines` or `benchmark`."""

from functools import partial

from alzfuse.cli import study
from alzfuse.cli.inputs import load_inputs
from alzfuse.cli.models import models_of
from alzfuse.cohort.cohort import Cohort
from alzfuse.core.entry import publish
from alzfuse.core.files import write_json
from alzfuse.models.crossval import (
    NO_PLASMA_FILE,
    collect_diagnostics,
    collect_predictions,
    cross_validate,
)
from alzfuse.scores.table import write_predictions
from stages.runner import run_stage


def main(group: str) -> None:
    models = models_of(group)
    fits = cross_validate(models, *load_inputs()) if models else []
    for fit in fits:
        publish(fit.folder, study.fit_folder(group, fit.name, fit.repeat, fit.fold))
    recipes = {
        name: model.model_dump(mode="json", exclude_unset=True) for name, model in models.items()
    }
    write_json(study.MODELS / group / "recipes.json", recipes)
    cohort = Cohort.load(study.COHORT)
    collect = partial(collect_predictions, fits, cohort.labels(), cohort.description.classes)
    write_predictions(study.predictions_file(group), collect())
    if group in study.BRANCHES:
        write_predictions(study.predictions_file(f"no_plasma/{group}"), collect(NO_PLASMA_FILE))
    write_json(study.diagnostics_file(group), collect_diagnostics(fits))


if __name__ == "__main__":
    run_stage(main)
