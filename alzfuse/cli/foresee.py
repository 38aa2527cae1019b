"""Whether each model will find its inputs and a GPU, told before any image is processed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

import pandas as pd

from alzfuse.cli import study
from alzfuse.cli.models import models_of
from alzfuse.cohort.cohort import Cohort
from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.pool import gpu_count
from alzfuse.models.contract import SOURCES, Model, People
from alzfuse.models.crossval import narrow


class Unmeasured(People):
    """Regional features have no names yet, so any pattern for an image of the study passes."""

    def columns(self, patterns: Sequence[str]) -> list[str]:
        groups = [start.partition(".")[0] for start, kind in SOURCES.items() if kind in self.scans]
        heads = [pattern.lower().partition(".")[0] for pattern in patterns]
        regional = any(fnmatchcase(group, head) for group in groups for head in heads)
        return super().columns([*patterns, "age"] if regional else patterns)


def missing_inputs(cohort: Cohort) -> Iterator[str]:
    table = pd.DataFrame(columns=["age", "sex", *cohort.description.inputs], dtype=float)
    kinds = {kind for scans in cohort.scans.values() for kind in scans}
    people = Unmeasured(table, {kind: {} for kind in kinds}, Cache(study.cache_folder()))
    for name, model in _models():
        try:
            narrow(people, model, name)
        except InputError as error:
            yield str(error)


def networks_without_gpu() -> list[str]:
    """Those that would train on images, on this machine's CPU."""
    names = [
        name
        for name, model in _models()
        if model.uses_gpu and not getattr(model, "frozen", False) and model.views()
    ]
    return [] if not names or os.environ.get("ALZFUSE_SCHEDULER") or gpu_count() else names


def _models() -> Iterator[tuple[str, Model]]:
    for group in study.MODEL_GROUPS:
        with suppress(InputError):  # a model's bad params are reported with the other params
            yield from models_of(group).items()
