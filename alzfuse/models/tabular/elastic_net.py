"""A whole grid of elastic-net multinomial regressions as one batched problem.

Each minimises scikit-learn's objective, C Σ weight·loss + r |W|₁ + (1 - r) |W|² / 2, by FISTA with
adaptive restarts. Every step is two matrix products for the whole grid.
"""

import numpy as np

from alzfuse.models.tabular.linear import softmax, with_intercept

MOST_STEPS = 3000
CHECK_EVERY = 10
TOLERANCE = 1e-4  # of the mean loss's proximal gradient


def fit_elastic_nets(
    values: np.ndarray, labels: np.ndarray, sample_weights: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """For (g, 2) pairs of C and l1 ratio, (g, classes, features + 1) weights, intercept last."""
    x = with_intercept(values).astype(np.float32)
    weighted = x * (sample_weights / len(x)).astype(np.float32)[:, None]
    pull = (np.eye(labels.max() + 1)[labels].T @ weighted).astype(np.float32)
    # The softmax's curvature is at most one half.
    step = np.float32(2 / np.linalg.eigvalsh(x.T @ weighted)[-1])
    penalised = np.r_[np.ones(values.shape[1]), 0]
    strength, ratio = step / (len(x) * grid[:, 0, None, None]), grid[:, 1, None, None]
    cut = (strength * ratio * penalised).astype(np.float32)
    shrink = (1 / (1 + strength * (1 - ratio) * penalised)).astype(np.float32)

    solved = np.zeros((len(grid), *pull.shape), np.float32)
    active = np.arange(len(grid))
    current, ahead = solved.copy(), solved.copy()
    age = np.zeros((len(grid), 1, 1), np.float32)
    for count in range(1, MOST_STEPS + 1):
        logits = (ahead.reshape(-1, x.shape[1]) @ x.T).reshape(len(active), -1, len(x))
        gradient = (softmax(logits, axis=1).reshape(-1, len(x)) @ weighted).reshape(ahead.shape)
        descended = ahead - step * (gradient - pull)
        following = (descended - np.clip(descended, -cut, cut)) * shrink
        stride, motion = following - ahead, following - current
        age = (age + 1) * ((stride * motion).sum((1, 2), keepdims=True) >= 0)
        current, ahead = following, following + age / (age + 3) * motion
        if count % CHECK_EVERY == 0:
            solved[active] = current
            going = np.abs(stride).max((1, 2)) > TOLERANCE * step
            active, current, ahead, age, cut, shrink = (
                each[going] for each in (active, current, ahead, age, cut, shrink)
            )
            if not len(active):
                break
    return solved.astype(float)


def elastic_net_probabilities(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(..., n, classes), for weights with any leading axes."""
    return softmax(with_intercept(values) @ weights.swapaxes(-1, -2))
