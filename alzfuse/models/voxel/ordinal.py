"""Proportional-odds regression of three ordered classes."""

import numpy as np


def ordinal_probabilities(parameters: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Predict (n, 3) class probabilities from (n, features) values.

    `parameters` holds the slopes, the first cut point, and the log of the gap to the second.
    """
    *slopes, first, log_gap = parameters
    margins = (values @ slopes)[:, None] - [first, first + np.exp(log_gap)]
    beyond = (1 + np.tanh(margins / 2)) / 2
    return -np.diff(beyond, prepend=1, append=0)


def fit_ordinal(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, c: float
) -> np.ndarray:
    """Fit the parameters by minimising C Σ weight·loss + |slopes|² / 2."""
    from scipy.optimize import minimize

    def cost(parameters: np.ndarray) -> float:
        own = ordinal_probabilities(parameters, values)[np.arange(len(labels)), labels]
        penalty = parameters[:-2] @ parameters[:-2] / (2 * c)
        return (penalty - weights @ np.log(own + 1e-12)) / len(labels)

    return minimize(cost, np.r_[np.zeros(values.shape[1]), -0.7, 0.3], method="BFGS").x
