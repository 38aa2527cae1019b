"""The fusion's severity, calibration, conformal sets and operating point, fold by fold."""

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.files import write_csv, write_json
from alzfuse.evaluation.predictions import empty_table
from alzfuse.study.folder import StudyFolder
from alzfuse.study.predictions import load_held_out
from alzfuse.uncertainty.crossfit import assess_study
from alzfuse.uncertainty.settings import UncertaintySettings


def main(study: StudyFolder) -> None:
    settings = study.settings(UncertaintySettings, "uncertainty")
    cohort = Cohort.load(study.cohort)
    if held_out := load_held_out(study, cohort):
        people = cohort.subjects().set_index("subject")
        mmse = people.reindex(held_out.branches.people["subject"], columns=["mmse"])["mmse"]
        table, figures = assess_study(held_out, settings, mmse.to_numpy(float))
        figures = {"synthetic": cohort.description.synthetic, **figures}
    else:
        table, figures = empty_table(cohort.description.classes), {}
    write_csv(study.predictions_file("uncertainty"), table)
    write_json(study.metrics / "uncertainty.json", figures)
