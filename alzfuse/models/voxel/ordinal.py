"""Proportional-odds regression of ordered classes."""

import numpy as np


def ordinal_probabilities(parameters: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Predict (n, classes) probabilities from (n, features) values.

    `parameters` holds the slopes, the first cut point, and the log of the gap to each next one.
    """
    slopes, (first, *log_gaps) = np.split(parameters, [values.shape[1]])
    margins = (values @ slopes)[:, None] - np.cumsum([first, *np.exp(log_gaps)])
    beyond = (1 + np.tanh(margins / 2)) / 2
    return -np.diff(beyond, prepend=1, append=0)


def fit_ordinal(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, c: float
) -> np.ndarray:
    """Fit the parameters by minimising C Σ weight·loss + |slopes|² / 2."""
    from scipy.optimize import minimize

    width, gaps = values.shape[1], labels.max() - 1

    def cost(parameters: np.ndarray) -> float:
        own = ordinal_probabilities(parameters, values)[np.arange(len(labels)), labels]
        penalty = parameters[:width] @ parameters[:width] / (2 * c)
        return (penalty - weights @ np.log(own + 1e-12)) / len(labels)

    return minimize(cost, np.r_[np.zeros(width), -0.7 * gaps, [0.3] * gaps], method="BFGS").x
