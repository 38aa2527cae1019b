"""Whether each model will find its inputs and a GPU, told before any image is processed."""

import os
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.folds import FoldSettings, check_class_sizes
from alzfuse.cohort.target import CLINICAL_RATINGS
from alzfuse.cohort.visits import availability
from alzfuse.core.errors import InputError
from alzfuse.core.pool import gpu_count
from alzfuse.imaging.features import cohort_feature_names
from alzfuse.imaging.settings import FeatureSettings, PreprocessSettings
from alzfuse.models.contract import DEMOGRAPHICS, Dataset
from alzfuse.models.correction import columns_read
from alzfuse.models.crossval import narrow
from alzfuse.models.reduced import describe_people, requirements, trained_on
from alzfuse.study.folder import MODEL_GROUPS, StudyFolder
from alzfuse.study.inputs import under_target
from alzfuse.study.models import models_of, valid_models


def missing_inputs(study: StudyFolder, cohort: Cohort) -> Iterator[str]:
    """A message for each model that names an input or a scan that the study will lack."""
    people = _columns_only(study, cohort)
    for name, model in valid_models(study):
        try:
            narrow(people, model, name)
        except InputError as error:
            yield str(error)


def too_few_with_scans(study: StudyFolder, cohort: Cohort, folds: FoldSettings) -> Iterator[str]:
    """A message for each model whose scans too few of some class have."""
    people, has = _columns_only(study, cohort), availability(cohort)
    labels = cohort.labels().astype(pd.CategoricalDtype(cohort.description.classes))
    for name, model in valid_models(study):
        with suppress(InputError):  # reported by `missing_inputs`
            required = requirements(model, narrow(people, model, name))
            having = has[trained_on(required, ())].all(axis=1)
            try:
                if not having.all():
                    check_class_sizes(labels[having], folds)
            except InputError as error:
                yield f"{name} trains on {describe_people(required, ())}, among whom {error}"


def unread_inputs(study: StudyFolder, cohort: Cohort) -> list[str]:
    """The inputs that no model reads. A model whose params are at fault might read any."""
    people = _columns_only(study, cohort)
    try:
        models = [model for group in MODEL_GROUPS for model in models_of(study, group).values()]
        read = {column for model in models for column in columns_read(model, people)}
    except InputError:
        return []
    unread = (name for name in cohort.description.inputs if name not in (*read, *CLINICAL_RATINGS))
    # Of a joined table, which can have hundreds of columns, one that is read will do.
    tables = {name.partition(".")[0] for name in read if "." in name} - {"plasma"}
    return [name for name in unread if name.partition(".")[0] not in tables]


def scan_features(study: StudyFolder, cohort: Cohort) -> list[str]:
    """The features that the cohort's scans will give."""
    preprocess, features = PreprocessSettings(warp="torch"), FeatureSettings()
    with suppress(InputError):  # reported with the other params
        preprocess = study.settings(PreprocessSettings, "preprocess")
        features = study.settings(FeatureSettings, "features")
    return cohort_feature_names(cohort, preprocess, features)


def _columns_only(study: StudyFolder, cohort: Cohort) -> Dataset:
    """Nobody, with every column and kind of scan that the study will have."""
    kinds = cohort.scan_kinds()
    names = [*DEMOGRAPHICS, *cohort.description.inputs, *scan_features(study, cohort)]
    table = pd.DataFrame(columns=cohort.description.allowed(names), dtype=float)
    return under_target(Dataset(table, {kind: {} for kind in kinds}, study.cache), cohort)


def networks_without_gpu(study: StudyFolder) -> list[str]:
    """The networks that would train on images, on this machine's CPU."""
    names = [
        name
        for name, model in valid_models(study)
        if model.uses_gpu and not getattr(model, "frozen", False) and model.transforms()
    ]
    return [] if not names or os.environ.get("ALZFUSE_SCHEDULER") or gpu_count() else names
