"""Any scikit-learn classifier or pipeline as a model."""

import json
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json, write_json
from alzfuse.core.plugins import ImportPath, describe_exception, import_object
from alzfuse.models.adapters.options import Options
from alzfuse.models.contract import Dataset, Model, TrainingSet
from alzfuse.models.tabular.scaling import SCALER_FILE, Scaler

ESTIMATOR_FILE = "estimator.skops"


class EstimatorModel(Model):
    """Fits a fresh copy of an estimator on named inputs, which it gets as a DataFrame.

    By default, gaps are filled with the training median unless the estimator has an imputer, and
    inputs are standardised unless it is a ready-made `Pipeline`. `impute` and `scale` overrule.
    """

    features: tuple[str, ...] = Field(min_length=1)
    impute: bool | None = None
    scale: bool | None = None

    @abstractmethod
    def build(self) -> Any:
        """A new, unfitted estimator."""

    def save(self, estimator: Any, folder: Path) -> None:
        """Store it with skops, which unlike pickle runs no code that it is not told to trust."""
        import skops.io

        _write_reproducibly(folder / ESTIMATOR_FILE, skops.io.dumps(estimator))

    def load(self, folder: Path) -> Any:
        """The fitted estimator. A model folder's files are vetted before they get here."""
        import skops.io

        file = folder / ESTIMATOR_FILE
        return skops.io.load(file, trusted=skops.io.get_untrusted_types(file=file))

    def check(self) -> None:
        from sklearn.base import is_classifier

        estimator = self.build()
        if not hasattr(estimator, "get_params") or not is_classifier(estimator):
            raise InputError(f"{type(estimator).__name__} is not a scikit-learn classifier")

    def fit(self, training: TrainingSet, folder: Path) -> None:
        estimator = _seeded(self.build(), training.seed)
        write_json(folder / "inputs.json", self._preparation(estimator))
        Scaler.fit(training.people.values()).save(folder / SCALER_FILE)
        estimator = _with_probabilities(estimator, training.inner)
        try:
            with warnings.catch_warnings(record=True) as caught:
                estimator.fit(self._inputs(training.people, folder), training.labels)
            self.save(estimator, folder)
        except (ValueError, TypeError) as error:
            raise InputError(f"the estimator failed: {describe_exception(error)}") from error
        for each in caught:
            _warn_once(str(each.message))

    def predict(self, people: Dataset, folder: Path) -> np.ndarray:
        return self.load(folder).predict_proba(self._inputs(people, folder))

    def is_complete_pipeline(self, estimator: Any) -> bool:
        """Whether its author has chosen its preprocessing."""
        return hasattr(estimator, "steps")

    def _preparation(self, estimator: Any) -> dict[str, bool]:
        parts = (type(each).__name__ for each in estimator.get_params().values())
        imputes = any(name.endswith("Imputer") for name in parts)
        return {
            "impute": not imputes if self.impute is None else self.impute,
            "scale": not self.is_complete_pipeline(estimator) if self.scale is None else self.scale,
        }

    def _inputs(self, people: Dataset, folder: Path) -> pd.DataFrame:
        scaler, steps = Scaler.load(folder / SCALER_FILE), read_json(folder / "inputs.json")
        raw = people.values()
        values = scaler(raw) if steps["scale"] else np.where(np.isnan(raw), scaler.fill, raw)
        values = values if steps["impute"] else np.where(np.isnan(raw), np.nan, values)
        return pd.DataFrame(values, columns=list(people.table.columns))


class Sklearn(EstimatorModel):
    """`estimator` is the import path of a class, a function or an instance; a list is a pipeline.

    `options` are its arguments. For a list they are named as in `set_params`, such as `svc__C`. An
    option that is itself `{estimator: ..., options: ...}` is built in the same way.
    """

    estimator: tuple[ImportPath, ...] = Field(min_length=1)
    options: Options = {}  # noqa: RUF012

    @field_validator("estimator", mode="before")
    @classmethod
    def _one_step_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    def import_paths(self) -> list[str]:
        return [*super().import_paths(), *self.estimator, *_paths(list(self.options.values()))]

    def code_to_trust(self) -> list[str]:
        """`predict` calls none of scikit-learn's import paths: it only loads the stored file."""
        return [path for path in self.import_paths() if not path.startswith("sklearn.")]

    def build(self) -> Any:
        try:
            return _build(self.estimator, self.options)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the estimator cannot be made: {describe_exception(error)}") from None

    def is_complete_pipeline(self, estimator: Any) -> bool:
        return len(self.estimator) == 1 and super().is_complete_pipeline(estimator)


def _write_reproducibly(file: Path, archive: bytes) -> None:
    """skops records the time, and each object's address. One fit must give one file."""
    numbers: dict[int, int] = {}
    names: dict[str, str] = {}

    def renumbered(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(address := node.get("__id__"), int):
            node["__id__"] = numbers.setdefault(address, len(numbers) + 1)
        if isinstance(name := node.get("file"), str):
            node["file"] = names.setdefault(name, f"{len(names)}{Path(name).suffix}")
        return node

    with ZipFile(BytesIO(archive)) as source, ZipFile(file, "w") as target:
        schema = json.loads(source.read("schema.json"), object_hook=renumbered)
        target.writestr(ZipInfo("schema.json"), json.dumps(schema, indent=2))
        for old, new in names.items():
            target.writestr(ZipInfo(new), source.read(old))


def untrusted_types(folder: Path) -> list[str]:
    """What a stored estimator names beyond numpy's arrays and scikit-learn's own classes."""
    import skops.io

    try:
        names = skops.io.get_untrusted_types(file=folder / ESTIMATOR_FILE)
    except Exception as error:
        raise InputError(f"{folder} holds no readable estimator: {error}") from None
    return [name for name in names if not _is_scikit_learns(name)]


def _is_scikit_learns(name: str) -> bool:
    """A pipeline can call any function that it holds, so only scoring functions pass."""
    if not name.startswith("sklearn."):
        return name in ("numpy.dtype", "scipy.interpolate._bsplines.BSpline")
    found = import_object(name)
    home = getattr(found, "__module__", "")
    return home.startswith("sklearn." if isinstance(found, type) else "sklearn.feature_selection.")


def _build(path: Any, options: dict[str, Any]) -> Any:
    from sklearn.base import clone
    from sklearn.pipeline import make_pipeline

    options = {name: _option(value) for name, value in options.items()}
    paths = _as_list(path)
    if len(paths) > 1:
        return make_pipeline(*(_build(each, {}) for each in paths)).set_params(**options)
    found = import_object(paths[0])
    return found(**options) if callable(found) else clone(found).set_params(**options)


def _option(value: Any) -> Any:
    if _is_estimator(value):
        return _build(value["estimator"], value.get("options", {}))
    if isinstance(value, dict):  # YAML's class numbers, as in class_weight, come back as text
        return {int(k) if k.isdecimal() else k: _option(each) for k, each in value.items()}
    return [_option(each) for each in value] if isinstance(value, list) else value


def _is_estimator(value: Any) -> bool:
    return isinstance(value, dict) and "estimator" in value


def _as_list(paths: Any) -> list[str]:
    return list(map(str, paths)) if isinstance(paths, list | tuple) else [str(paths)]


def _paths(option: Any) -> Iterator[str]:
    """The import paths of the estimators in an option."""
    if _is_estimator(option):
        yield from _as_list(option["estimator"])
        options = option.get("options")
        option = list(options.values()) if isinstance(options, dict) else None
    if isinstance(option, dict | list):
        for each in option.values() if isinstance(option, dict) else option:
            yield from _paths(each)


@cache
def _warn_once(message: str) -> None:
    """scikit-learn would repeat itself for every fold."""
    warnings.warn(message, stacklevel=2)


def _seeded(estimator: Any, seed: int) -> Any:
    unset = (name for name, value in estimator.get_params().items() if value is None)
    return estimator.set_params(**{name: seed for name in unset if name.endswith("random_state")})


def _with_probabilities(estimator: Any, inner: np.ndarray) -> Any:
    """One that gives only scores, such as a plain SVM, gets cross-validated Platt scaling."""
    if hasattr(estimator, "predict_proba"):
        return estimator
    from sklearn.calibration import CalibratedClassifierCV

    return CalibratedClassifierCV(estimator, cv=len(set(inner)), ensemble=False)
