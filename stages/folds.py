"""The one fold table."""

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_csv
from alzfuse.study import layout as study
from stages.runner import run_stage


def main() -> None:
    cohort = Cohort.load(study.COHORT)
    subjects = cohort.subjects()
    if absent := [
        name for name in cohort.description.classes if name not in set(subjects["label"])
    ]:
        raise InputError(
            f"nobody is left in {' or '.join(absent)}; see {study.METRICS}/cohort.json"
        )
    write_csv(study.FOLDS, make_folds(subjects, study.read_settings(FoldSettings, "folds")))


if __name__ == "__main__":
    run_stage(main)
