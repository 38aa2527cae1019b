"""The one fold table."""

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_csv
from alzfuse.study.folder import StudyFolder


def main(study: StudyFolder) -> None:
    cohort = Cohort.load(study.cohort)
    subjects = cohort.subjects()
    if absent := [
        name for name in cohort.description.classes if name not in set(subjects["label"])
    ]:
        raise InputError(
            f"nobody is left in {' or '.join(absent)}; see {study.metrics}/cohort.json"
        )
    write_csv(study.folds, make_folds(subjects, study.settings(FoldSettings, "folds")))
