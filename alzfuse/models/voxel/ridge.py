"""Ridge regression of the stage on many voxels, with exact leave-one-out scores."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Ridge:
    """A fitted ridge regression, and its leave-one-out mean squared `error`.

    `left_out` is each person's score from the fit to all the others.
    """

    weights: np.ndarray
    left_out: np.ndarray
    error: float
    penalty: float


def fit_ridge(values: np.ndarray, stages: np.ndarray, penalties: tuple[float, ...]) -> Ridge:
    """Fit ridge regression on centred (n, voxels) values, with the best leave-one-out penalty.

    Each penalty is a multiple of the mean squared length of a row.
    """
    count = len(stages)
    kernel = (values @ values.T).astype(float)
    scale = np.trace(kernel) / count or 1.0
    spectrum, basis = np.linalg.eigh(kernel / scale)
    centred = stages - stages.mean()
    fits = []
    for penalty in penalties:
        inverse = 1 / (spectrum + penalty)
        dual = basis @ (inverse * (basis.T @ centred))
        # The second term is the leverage of the unpenalised intercept.
        residuals = dual / (basis**2 @ inverse - 1 / (count * penalty))
        fits.append((float(np.mean(residuals**2)), penalty, dual, residuals))
    error, penalty, dual, residuals = min(fits, key=lambda fit: fit[0])
    # Leaving a person out moves the mean stage away from theirs, which must not enter their score.
    left_out = centred - residuals + centred / (count - 1)
    return Ridge(values.T @ (dual / scale).astype(values.dtype), left_out, error, penalty)


def evidence_shares(errors: np.ndarray, count: int) -> np.ndarray:
    """Weigh fits by their leave-one-out Gaussian likelihood, given `count` people."""
    likelihood = (errors / errors.min()) ** (-count / 2)
    return likelihood / likelihood.sum()
