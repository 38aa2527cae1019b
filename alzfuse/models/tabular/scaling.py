"""Median imputation and standardisation, learned from training rows alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alzfuse.models.arrays import load_arrays, save_arrays

SCALER_FILE = "scaler.safetensors"


@dataclass(frozen=True)
class Scaler:
    """Fills gaps with the training median, and standardises each column.

    Adds no indicator of what was missing: in OASIS-1 that would give the label away.
    """

    fill: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> "Scaler":
        """Learn from (n, features) training values, in which NaN is missing."""
        known = (~np.isnan(values)).sum(0)
        ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
        fill = np.nan_to_num(
            (ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2
        )
        filled = np.where(np.isnan(values), fill, values)
        mean, sd = filled.mean(0), filled.std(0)
        # An infinite scale silences a column that never varied in training.
        return cls(fill, mean, np.where(sd > 1e-10 * np.abs(mean), sd, np.inf))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (np.where(np.isnan(values), self.fill, values) - self.mean) / self.scale

    def save(self, path: Path) -> None:
        """Write a safetensors file."""
        save_arrays(path, vars(self))

    @classmethod
    def load(cls, path: Path) -> "Scaler":
        """Read what `save` wrote."""
        return cls(**load_arrays(path))
