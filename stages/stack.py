"""The learned fusions and their ablations. With fewer than two branches there are none."""

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.files import read_json, write_json
from alzfuse.evaluation.out_of_fold import align
from alzfuse.evaluation.predictions import read_predictions, write_predictions
from alzfuse.fusion.settings import SoftDecision, StackSettings
from alzfuse.study.folder import NESTED, StudyFolder
from alzfuse.study.predictions import branch_tables


def main(study: StudyFolder) -> None:
    soft = SoftDecision(**read_json(study.diagnostics_file("soft_decision")))
    settings = study.settings(StackSettings, "stack")
    enabled, nobody = branch_tables(study)
    if len(enabled) > 1:
        from alzfuse.fusion.stack import stack  # here, since scikit-learn is slow to load

        nested = read_predictions(study.predictions_file(NESTED))
        ordered = Cohort.load(study.cohort).description.target.ordered
        stacked, records = stack(
            align(enabled, ordered), soft, settings, nested if len(nested) else None
        )
        table = stacked.table()
    else:
        table, records = nobody, {}
    write_predictions(study.predictions_file("stack"), table)
    write_json(study.diagnostics_file("stack"), records)
