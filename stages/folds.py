"""The one fold table."""

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.cohort.visits import optional_scans
from alzfuse.core.files import write_csv
from alzfuse.study.folder import StudyFolder


def main(study: StudyFolder) -> None:
    cohort = Cohort.load(study.cohort)
    settings = study.settings(FoldSettings, "folds")
    write_csv(study.folds, make_folds(cohort.subjects(), settings, optional_scans(cohort)))
