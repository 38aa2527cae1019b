"""One more model on a study's folds, from Python."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from alzfuse.core.locks import folder_lock
from alzfuse.core.plugins import use_plugins
from alzfuse.models.adapters.objects import as_model
from alzfuse.models.collect import collect_predictions
from alzfuse.models.crossval import cross_validate, cross_validate_here
from alzfuse.models.registry import describe_model
from alzfuse.study.folder import StudyFolder
from alzfuse.study.freshness import refuse_withdrawn
from alzfuse.study.inputs import load_inputs


def cross_validate_one(
    study: StudyFolder, given: Any, features: Sequence[str] | None, name: str | None
) -> pd.DataFrame:
    """The prediction table of `given`: see `Study.cross_validate`."""
    is_params = isinstance(given, Mapping)
    if is_params:
        use_plugins(study.root)
    model, inputs = as_model(given, features), load_inputs(study)
    refuse_withdrawn(study)
    name = name or _default_name(given)
    study.cache.root.mkdir(parents=True, exist_ok=True)
    with folder_lock(study.cache.root, shared=True), tempfile.TemporaryDirectory() as scratch:
        if is_params:
            fits = cross_validate({name: model}, *inputs)
        else:  # nothing says what code an object runs, so no earlier fit can stand for it
            fits = cross_validate_here(name, model, *inputs, Path(scratch))
        return collect_predictions(fits, inputs.labels, inputs.classes)


def _default_name(given: Any) -> str:
    if isinstance(given, Mapping):
        return re.split(r"[.:]", describe_model(given))[-1]
    last = given.steps[-1][1] if hasattr(given, "steps") else given
    return (last if isinstance(last, type) else type(last)).__name__
