"""A fitted logistic regression, with its scaling."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from alzfuse.models.arrays import load_arrays, save_arrays
from alzfuse.models.tabular.scaling import Scaler


def with_intercept(values: np.ndarray) -> np.ndarray:
    """Append a column of ones."""
    return np.c_[values, np.ones(len(values), values.dtype)]


@dataclass(frozen=True)
class Linear:
    """A fitted logistic regression on imputed, standardised values.

    `weights` is (classes, features + 1), with the intercept last.
    """

    scaler: Scaler
    weights: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, labels: np.ndarray, c: float, balanced: bool) -> "Linear":
        """Fit on (n, features) values. `c` is the inverse of the L2 penalty."""
        from sklearn.linear_model import LogisticRegression

        scaler = Scaler.fit(values)
        fitted = LogisticRegression(
            C=c, class_weight="balanced" if balanced else None, max_iter=2000
        )
        fitted.fit(scaler(values), labels)
        weights = np.c_[fitted.coef_, fitted.intercept_]
        return cls(scaler, np.r_[0 * weights, weights] if len(weights) == 1 else weights)

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """Predict (n, classes) probabilities from unscaled values."""
        return scipy.special.softmax(with_intercept(self.scaler(values)) @ self.weights.T, axis=-1)

    def save(self, path: Path) -> None:
        """Write a safetensors file."""
        save_arrays(path, {"weights": self.weights, **vars(self.scaler)})

    @classmethod
    def load(cls, path: Path) -> "Linear":
        """Read what `save` wrote."""
        arrays = load_arrays(path)
        weights = arrays.pop("weights")
        return cls(Scaler(**arrays), weights)
