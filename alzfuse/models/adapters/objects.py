"""The models that a Python session hands over as objects."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
from pydantic import Field

from alzfuse.core.errors import InputError
from alzfuse.core.settings import parse_settings
from alzfuse.models.adapters.estimator import EstimatorModel
from alzfuse.models.contract import Model
from alzfuse.models.registry import parse_model


class LiveEstimator(EstimatorModel):
    """It may hold a notebook's functions, so it is pickled, into folders that last for one call."""

    estimator: Any = Field(exclude=True)

    def build(self) -> Any:
        from sklearn.base import clone

        return clone(self.estimator)

    def save(self, estimator: Any, folder: Path) -> None:
        (folder / "estimator.pickle").write_bytes(cloudpickle.dumps(estimator))

    def load(self, folder: Path) -> Any:
        return cloudpickle.loads((folder / "estimator.pickle").read_bytes())


def as_model(given: Any, features: Sequence[str] | None) -> Model:
    """A `Model` from one or its class, from a dict as in params.yaml, or from an estimator.

    `features` replace any that it has.
    """
    asked = {} if features is None else {"features": list(features)}
    if isinstance(given, Mapping):
        model = parse_model({**given, **asked}, "model")
    elif isinstance(given, type) and issubclass(given, Model):
        model = parse_settings(given, asked, given.__name__)
    elif isinstance(given, Model):
        own = given.model_dump(by_alias=True, exclude_unset=True)
        model = parse_settings(type(given), own | asked, type(given).__name__) if asked else given
    elif isinstance(given, type) or not hasattr(given, "get_params"):
        raise InputError(
            "model should be an instance of a scikit-learn classifier, an alzfuse.Model or a dict "
            f"as in params.yaml, got {given!r}"
        )
    elif not asked:
        raise InputError('name the columns that the estimator reads, as in features=["plasma.*"]')
    else:
        model = parse_settings(LiveEstimator, {"estimator": given, **asked})
    model.check()
    return model
