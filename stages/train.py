"""Cross-validate one branch, or all models of `baselines` or `benchmark`."""

from alzfuse.cli import study
from alzfuse.cli.inputs import load_inputs
from alzfuse.cli.models import models_of
from alzfuse.cohort.cohort import Cohort
from alzfuse.core.cache import publish
from alzfuse.core.files import write_json
from alzfuse.models.crossval import collect_diagnostics, collect_predictions, cross_validate
from alzfuse.scores.table import empty_table, write_predictions
from stages.runner import run_stage


def main(group: str) -> None:
    models, fits = models_of(group), []
    table = empty_table(Cohort.load(study.COHORT).description.classes)
    if models:
        inputs = load_inputs()
        fits = cross_validate(models, *inputs)
        table = collect_predictions(fits, inputs.labels, inputs.classes)
    for fit in fits:
        publish(fit.folder, study.fit_folder(group, fit.name, fit.repeat, fit.fold))
    recipes = {name: model.model_dump(mode="json") for name, model in models.items()}
    write_json(study.MODELS / group / "recipes.json", recipes)
    write_predictions(study.predictions_file(group), table)
    write_json(study.diagnostics_file(group), collect_diagnostics(fits))


if __name__ == "__main__":
    run_stage(main)
