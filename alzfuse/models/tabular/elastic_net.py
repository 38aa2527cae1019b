"""A whole grid of elastic-net multinomial regressions as one batched problem.

Each minimises scikit-learn's objective, C Σ weight·loss + r |W|₁ + (1 - r) |W|² / 2, by FISTA with
adaptive restarts. Every step is two matrix products for the whole grid. The loss flattens as a fit
grows confident, so each one's step follows its own curvature, which a power iteration tracks.
"""

import numpy as np
import scipy

from alzfuse.models.tabular.linear import with_intercept

MAX_STEPS = 3000
CHECK_EVERY = 10
MAX_GROWTH = 1.3  # of the step, at each check
TOLERANCE = 1e-4  # of the mean loss's proximal gradient


def fit_elastic_nets(
    values: np.ndarray, labels: np.ndarray, sample_weights: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """Fit an elastic net for each of the (g, 2) pairs of C and l1 ratio in `grid`.

    The weights are (g, classes, features + 1), with the intercept last.
    """
    x = with_intercept(values).astype(np.float32)
    weighted = x * (sample_weights / len(x)).astype(np.float32)[:, None]
    pull = (np.eye(labels.max() + 1)[labels].T @ weighted).astype(np.float32)
    # The softmax's curvature is at most one half.
    safe_step = np.float32(2 / np.linalg.eigvalsh(x.T @ weighted)[-1])
    strength = np.r_[np.ones(values.shape[1]), 0] / (len(x) * grid[:, 0, None, None])
    lasso, ridge = (
        (strength * share[:, None, None]).astype(np.float32)
        for share in (grid[:, 1], 1 - grid[:, 1])
    )

    def logits(weights: np.ndarray) -> np.ndarray:
        return (weights.reshape(-1, x.shape[1]) @ x.T).reshape(len(weights), -1, len(x))

    def over_people(by_person: np.ndarray) -> np.ndarray:
        return (by_person.reshape(-1, len(x)) @ weighted).reshape(len(by_person), *pull.shape)

    solved = np.zeros((len(grid), *pull.shape), np.float32)
    active, current, ahead = np.arange(len(grid)), solved.copy(), solved.copy()
    age = np.zeros((len(grid), 1, 1), np.float32)
    step = np.full_like(age, safe_step)
    stiffest = np.random.default_rng(0).standard_normal(pull.shape, np.float32) + solved
    for _ in range(MAX_STEPS // CHECK_EVERY):
        cut, shrink = lasso * step, 1 / (1 + ridge * step)
        for _ in range(CHECK_EVERY):
            probabilities = scipy.special.softmax(logits(ahead), axis=1)
            descended = ahead - step * (over_people(probabilities) - pull)
            following = (descended - np.clip(descended, -cut, cut)) * shrink
            stride, motion = following - ahead, following - current
            age = (age + 1) * ((stride * motion).sum((1, 2), keepdims=True) >= 0)
            current, ahead = following, following + age / (age + 3) * motion
        solved[active] = current
        going = np.abs(stride / step).max((1, 2)) > TOLERANCE
        if not going.any():
            break
        stiffest = over_people(_softmax_slope(probabilities, logits(stiffest)))
        curvature = np.linalg.norm(stiffest, axis=(1, 2), keepdims=True) + np.float32(1e-12)
        step = np.minimum(step * MAX_GROWTH, 1 / curvature).clip(safe_step)
        state = active, current, ahead, age, lasso, ridge, step, stiffest / curvature
        active, current, ahead, age, lasso, ridge, step, stiffest = (each[going] for each in state)
    return solved.astype(float)


def _softmax_slope(probabilities: np.ndarray, change: np.ndarray) -> np.ndarray:
    """How (g, classes, n) probabilities answer to a change of their logits."""
    return probabilities * (change - (probabilities * change).sum(1, keepdims=True))


def elastic_net_probabilities(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Predict (..., n, classes) probabilities, for weights with any leading axes."""
    return scipy.special.softmax(with_intercept(values) @ weights.swapaxes(-1, -2), axis=-1)
