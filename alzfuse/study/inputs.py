"""What a study's finished stages give its models."""

from typing import NamedTuple

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.visits import is_scored
from alzfuse.core.cache import Cache
from alzfuse.core.files import read_csv
from alzfuse.imaging.features import stored_scans
from alzfuse.models.contract import Dataset
from alzfuse.study import layout as study


class Inputs(NamedTuple):
    """In the order that `cross_validate` takes them."""

    people: Dataset
    labels: pd.Series
    classes: tuple[str, ...]
    folds: pd.DataFrame


def load_inputs() -> Inputs:
    cohort = Cohort.load(study.COHORT)
    stored = {visit: stored_scans((study.PREPROCESSED / visit).resolve()) for visit in cohort.scans}
    visits = cohort.visits.assign(scored=is_scored(cohort))
    people = Dataset.of(load_features(), visits, stored, Cache(study.cache_folder()))
    return Inputs(people, cohort.labels(), cohort.description.classes, read_csv(study.FOLDS))


def load_features() -> pd.DataFrame:
    return read_csv(study.FEATURES).set_index("subject").astype(float)
