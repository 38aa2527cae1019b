"""One model on one fold: fit it, predict the held-out people, and check what it returns."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json
from alzfuse.core.plugins import describe_exception
from alzfuse.models.contract import Dataset, Model, Prediction, TrainingSet
from alzfuse.models.correction import Correction, corrected, is_corrected

MODEL_FOLDER, DIAGNOSTICS_FILE = "model", "diagnostics.json"
HELD_OUT_FILE, NO_PLASMA_FILE = "held_out.json", "held_out_no_plasma.json"
SUM_TOLERANCE = 1e-3  # lets half precision through
GAPS = (
    "Inputs can be missing, and a model that reads plasma is also asked to predict without it. "
    "Fill the gaps, as with the training people's median"
)


def fit_and_predict(folder: Path, model: Model, training: TrainingSet, held_out: Dataset) -> None:
    """Write the fitted model, its diagnostics and its predictions into `folder`."""
    (fitted := folder / MODEL_FOLDER).mkdir()
    if is_corrected(model):
        (correction := Correction.fit(model, training.people)).save(fitted)
        training = replace(training, people=correction(training.people))
    diagnostics = _plain_diagnostics(model, model.fit(training, fitted))
    inputs = {"reads": held_out.sources(), "voxels": bool(held_out.scans)}
    # These keys come first, and the model cannot overwrite them.
    write_json(folder / DIAGNOSTICS_FILE, inputs | diagnostics | inputs)
    prediction = predict(model, held_out, fitted)
    write_json(folder / HELD_OUT_FILE, _plain(held_out, prediction))
    # What the same people would get without plasma, to calibrate for new people who lack it.
    if (markers := held_out.columns(["plasma.*"])) and "plasma" not in (model.needs or ()):
        masked = replace(held_out, table=held_out.table.assign(**dict.fromkeys(markers, np.nan)))
        try:
            prediction = predict(model, masked, fitted)
        except ValueError as error:
            raise InputError(f"{model.model}: {describe_exception(error)}\n{GAPS}") from error
    write_json(folder / NO_PLASMA_FILE, _plain(held_out, prediction))


def predict(model: Model, people: Dataset, folder: Path) -> Prediction:
    """The prediction of the model in `folder`, refused unless it is a probability per class."""
    if not len(people):  # nobody in this fold has the scans that the fit reads
        return Prediction.most_probable(np.empty((0, people.class_count)))
    result = model.predict(corrected(model, people, folder), folder)
    probabilities = np.asarray(getattr(result, "probabilities", result), float)
    name, shape = model.model or type(model).__name__, (len(people), people.class_count)
    if probabilities.shape != shape:
        raise InputError(
            f"{name}: predict should return a probability per person and class, of shape {shape}, "
            f"but returned {probabilities.shape}"
        )
    if np.isnan(probabilities).any():
        raise InputError(f"{name}: predict returned NaN. {GAPS}")
    error = np.abs(probabilities.sum(1) - 1).max(initial=0)
    if probabilities.min(initial=0) < 0 or error > SUM_TOLERANCE:
        raise InputError(
            f"{name}: predict should return probabilities that sum to one, and not logits or scores"
        )
    if error > 1e-9:
        probabilities = probabilities / probabilities.sum(1, keepdims=True)
    if isinstance(result, Prediction):
        return replace(result, probabilities=probabilities)
    return Prediction.most_probable(probabilities)


def _plain_diagnostics(model: Model, returned: Any) -> dict[str, Any]:
    if not isinstance(returned, dict):  # such as `self`, a habit from scikit-learn
        return {}
    try:
        return json.loads(to_json(returned, fallback=lambda a: a.tolist(), inf_nan_mode="null"))
    except (AttributeError, ValueError):
        raise InputError(f"{model.model}: fit should return only numbers and text") from None


def _plain(people: Dataset, prediction: Prediction) -> dict[str, Any]:
    return {
        "subject": list(people.table.index),
        "probabilities": prediction.probabilities.tolist(),
        "decisions": prediction.decisions.tolist(),
        "scores": {name: values.tolist() for name, values in prediction.scores.items()},
    }
