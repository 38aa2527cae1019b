"""The learned fusions and their ablations. With fewer than two branches there are none."""

from alzfuse.core.files import read_json, write_json
from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.predictions import read_predictions, write_predictions
from alzfuse.fusion.settings import SoftDecision, StackSettings
from alzfuse.study import layout as study
from alzfuse.study.branches import enabled_branches
from stages.runner import run_stage


def main() -> None:
    soft = SoftDecision(**read_json(study.diagnostics_file("soft_decision")))
    settings = study.read_settings(StackSettings, "stack")
    enabled, nobody = enabled_branches()
    if len(enabled) > 1:
        from alzfuse.fusion.stack import stack  # here, since scikit-learn is slow to load

        nested = read_predictions(study.predictions_file("nested"))
        stacked, records = stack(align(enabled), soft, settings, nested if len(nested) else None)
        table = stacked.table()
    else:
        table, records = nobody, {}
    write_predictions(study.predictions_file("stack"), table)
    write_json(study.diagnostics_file("stack"), records)


if __name__ == "__main__":
    run_stage(main)
