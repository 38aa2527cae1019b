"""A stage's plasma model, and the meta-model that joins it to PET (A.4.2)."""

import numpy as np
import pandas as pd

from alzfuse.cohort.folds import stratify
from alzfuse.models.tabular.linear import Linear
from alzfuse.models.tabular.scaling import Scaler

NEUTRAL = 0.5
CROSS_FITS = 5


def fit_binary(values: np.ndarray, targets: np.ndarray, c: float, balanced: bool) -> Linear:
    """Fit a binary logistic regression, or one that gives 0.5 if a class is absent."""
    if len(set(targets)) < 2:
        width = values.shape[1]
        return Linear(Scaler.fit(np.zeros((1, width))), np.zeros((2, width + 1)))
    return Linear.fit(values, targets, c, balanced)


def has_plasma(markers: np.ndarray) -> np.ndarray:
    """Mark the people who have any of the (n, markers) values."""
    return ~np.isnan(markers).all(1)


def fit_plasma(markers: np.ndarray, targets: np.ndarray, c: float) -> Linear:
    """Fit a stage's plasma model on those with plasma, balanced so that 0.5 is neutral."""
    measured = has_plasma(markers)
    return fit_binary(markers[measured], targets[measured], c, balanced=True)


def plasma_score(model: Linear, markers: np.ndarray) -> np.ndarray:
    """Predict the positive class's probability from plasma, or 0.5 without any."""
    return np.where(has_plasma(markers), model.probabilities(markers)[:, 1], NEUTRAL)


def meta_features(pet: np.ndarray, plasma: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """Build the meta-model's features from the (n,) PET and plasma probabilities.

    They are each source's probability and certainty, their agreement, and which markers are known.
    """
    sources = np.c_[pet, plasma].clip(1e-3, 1 - 1e-3)
    logits, margins = np.log(sources / (1 - sources)), 2 * np.abs(sources - NEUTRAL)
    agreement = np.abs(pet - plasma), np.prod(2 * sources - 1, axis=1)
    missing, any_plasma = np.isnan(markers), has_plasma(markers)
    availability = missing, any_plasma & ~missing.any(1), any_plasma, (~missing).sum(1)
    interactions = (sources - NEUTRAL) * any_plasma[:, None]
    return np.column_stack([sources, logits, margins, *agreement, *availability, interactions])


def cross_fitted(
    features: np.ndarray, targets: np.ndarray, eligible: np.ndarray, c: float, seed: int
) -> np.ndarray:
    """Score everyone with a meta-model that was fitted on other, `eligible` people."""
    strata = pd.DataFrame({"eligible": eligible, "target": targets})
    folds = stratify(strata, CROSS_FITS, np.random.default_rng(seed))
    scores = np.empty(len(targets))
    for fold in np.unique(folds):
        others = eligible & (folds != fold)
        model = fit_binary(features[others], targets[others], c, balanced=False)
        scores[folds == fold] = model.probabilities(features[folds == fold])[:, 1]
    return scores
