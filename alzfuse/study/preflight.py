"""Whether each model will find its inputs and a GPU, told before any image is processed."""

import os
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.pool import gpu_count
from alzfuse.imaging.features import feature_names
from alzfuse.imaging.settings import FeatureSettings
from alzfuse.models.contract import Dataset, Model
from alzfuse.models.crossval import narrow
from alzfuse.study import layout as study
from alzfuse.study.models import models_of


def missing_inputs(cohort: Cohort) -> Iterator[str]:
    people = _columns_only(cohort)
    for name, model in _models():
        try:
            narrow(people, model, name)
        except InputError as error:
            yield str(error)


def unread_inputs(cohort: Cohort) -> list[str]:
    """Those that no model reads. A model whose params are at fault might read any."""
    people = _columns_only(cohort)
    try:
        models = [model for group in study.MODEL_GROUPS for model in models_of(group).values()]
        read = {column for model in models for column in model.columns(people)}
    except InputError:
        return []
    return [name for name in cohort.description.inputs if name not in read]


def _columns_only(cohort: Cohort) -> Dataset:
    """Nobody, with every column and kind of scan that the study will have."""
    kinds = {kind for scans in cohort.scans.values() for kind in scans}
    settings = FeatureSettings()
    with suppress(InputError):  # reported with the other params
        settings = study.read_settings(FeatureSettings, "features")
    names = ["age", "sex", *cohort.description.inputs, *feature_names(kinds, settings)]
    table = pd.DataFrame(columns=names, dtype=float)
    return Dataset(table, {kind: {} for kind in kinds}, Cache(study.cache_folder()))


def networks_without_gpu() -> list[str]:
    """Those that would train on images, on this machine's CPU."""
    names = [
        name
        for name, model in _models()
        if model.uses_gpu and not getattr(model, "frozen", False) and model.transforms()
    ]
    return [] if not names or os.environ.get("ALZFUSE_SCHEDULER") or gpu_count() else names


def _models() -> Iterator[tuple[str, Model]]:
    for group in study.MODEL_GROUPS:
        with suppress(InputError):  # a model's bad params are reported with the other params
            yield from models_of(group).items()
