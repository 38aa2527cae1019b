"""What a study's finished stages give its models."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.visits import is_scored
from alzfuse.core.files import read_csv
from alzfuse.imaging.features import cohort_scans
from alzfuse.models.contract import Dataset
from alzfuse.study.feature_file import load_features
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
    visits = cohort.visits.assign(scored=is_scored(cohort))
    stored = cohort_scans(cohort, study.preprocessed)
    people = under_target(Dataset.of(load_features(study), visits, stored, study.cache), cohort)
    return Inputs(people, cohort.labels(), cohort.description.classes, read_csv(study.folds))


def under_target(people: Dataset, cohort: Cohort) -> Dataset:
    """Tell a dataset of the cohort's sites and target, and take away the scans that it bars."""
    facts = cohort.description
    return replace(
        people,
        scans={kind: own for kind, own in people.scans.items() if not facts.why_barred(kind)},
        class_count=len(facts.classes),
        ordered=facts.target.ordered,
        optional=tuple(kind for kind in facts.optional if not facts.why_barred(kind)),
        why_barred=facts.why_barred,
        sites=cohort.sites(),
    )
