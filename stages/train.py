"""Cross-validate one branch, or all models of `baselines` or `benchmark`."""

from alzfuse.cli import study
from alzfuse.cli.inputs import load_inputs
from alzfuse.cli.models import models_of
from alzfuse.cohort.cohort import Cohort
from alzfuse.core.cache import publish
from alzfuse.core.files import write_json
from alzfuse.models.crossval import (
    HELD_OUT_FILE,
    NO_PLASMA_FILE,
    collect_diagnostics,
    collect_predictions,
    cross_validate,
)
from alzfuse.scores.table import empty_table, write_predictions
from stages.runner import run_stage


def main(group: str) -> None:
    models = models_of(group)
    inputs = load_inputs() if models else None
    fits = cross_validate(models, *inputs) if inputs else []
    for fit in fits:
        publish(fit.folder, study.fit_folder(group, fit.name, fit.repeat, fit.fold))
    recipes = {
        name: model.model_dump(mode="json", exclude_unset=True) for name, model in models.items()
    }
    write_json(study.MODELS / group / "recipes.json", recipes)
    nobody = empty_table(Cohort.load(study.COHORT).description.classes)
    for name, file in ((group, HELD_OUT_FILE), (f"no_plasma/{group}", NO_PLASMA_FILE)):
        if name == group or group in study.BRANCHES:
            table = (
                collect_predictions(fits, inputs.labels, inputs.classes, file) if inputs else nobody
            )
            write_predictions(study.predictions_file(name), table)
    write_json(study.diagnostics_file(group), collect_diagnostics(fits))


if __name__ == "__main__":
    run_stage(main)
