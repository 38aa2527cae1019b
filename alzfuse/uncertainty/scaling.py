"""Calibrated probabilities: one temperature, and a bias per class.

The biases undo class-balanced training. So few parameters can be fitted on sixty people.
"""

import numpy as np

MIN_PROBABILITY = 1e-4
PRIOR_PRECISION = 2.0  # a pull toward changing nothing, lest a small cohort give certainties


def scale(probabilities: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """Calibrate probabilities. `parameters` are the inverse temperature, then class biases."""
    return np.exp(_log_softmax(_design(probabilities) @ parameters))


def fit_scaling(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Fit the parameters of `scale` on (repeats, n, classes) held-out probabilities.

    A person counts once over all repeats.
    """
    repeats, _, classes = probabilities.shape
    design = _design(probabilities.reshape(-1, classes))
    truth = np.eye(classes)[np.tile(labels, repeats)]
    parameters = _newton(design, truth, 1 / repeats, np.r_[1.0, np.zeros(classes)])
    if parameters[0] < 0:  # a model that is worse than chance is ignored, and not turned around
        return np.r_[0, _newton(design[..., 1:], truth, 1 / repeats, np.zeros(classes))]
    return parameters


def _design(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(probabilities, MIN_PROBABILITY))[..., None]
    classes = probabilities.shape[-1]
    biases = np.broadcast_to(np.eye(classes), (*probabilities.shape, classes))
    return np.concatenate([logs, biases], -1)


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    # Importing scipy for this alone would add 0.14 s to every fusion experiment.
    return logits - np.logaddexp.reduce(logits, -1, keepdims=True)


def _newton(design: np.ndarray, truth: np.ndarray, weight: float, prior: np.ndarray) -> np.ndarray:
    """Minimise the penalised log-loss by Newton's method."""
    # A fit takes 2 ms. scipy's BFGS is slower, and takes 0.2 s to import.

    def loss(at: np.ndarray) -> float:
        penalty = PRIOR_PRECISION * np.square(at - prior).sum() / 2
        return penalty - weight * (truth * _log_softmax(design @ at)).sum()

    at, rows = prior, design.reshape(-1, len(prior))
    for _ in range(100):
        fitted = np.exp(_log_softmax(design @ at))
        means = np.einsum("nc,ncp->np", fitted, design)
        gradient = weight * (fitted - truth).ravel() @ rows + PRIOR_PRECISION * (at - prior)
        curvature = weight * ((rows.T * fitted.ravel()) @ rows - means.T @ means)
        step = np.linalg.solve(curvature + PRIOR_PRECISION * np.eye(len(at)), gradient)
        if gradient @ step < 1e-10:
            return at - step
        before = loss(at)
        while loss(at - step) > before:
            step /= 2
        at = at - step
    return at
