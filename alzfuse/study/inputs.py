"""What a study's finished stages give its models."""

from typing import NamedTuple

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.visits import is_scored
from alzfuse.core.files import read_csv
from alzfuse.imaging.features import stored_scans
from alzfuse.models.contract import Dataset
from alzfuse.study.folder import StudyFolder


class Inputs(NamedTuple):
    """In the order that `cross_validate` takes them."""

    people: Dataset
    labels: pd.Series
    classes: tuple[str, ...]
    folds: pd.DataFrame


def load_inputs(study: StudyFolder) -> Inputs:
    """Everyone's features and scans, their labels, the classes and the fold table."""
    study.require(study.cohort, study.features, study.folds, study.preprocessed)
    cohort = Cohort.load(study.cohort)
    stored = {visit: stored_scans((study.preprocessed / visit).resolve()) for visit in cohort.scans}
    visits = cohort.visits.assign(scored=is_scored(cohort))
    people = Dataset.of(load_features(study), visits, stored, study.cache)
    return Inputs(people, cohort.labels(), cohort.description.classes, read_csv(study.folds))


def load_features(study: StudyFolder) -> pd.DataFrame:
    """A row of inputs per person, indexed by subject."""
    return read_csv(study.features).set_index("subject").astype(float)
