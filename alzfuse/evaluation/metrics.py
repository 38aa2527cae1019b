"""Metrics. Classes are 0, 1, 2 in order of severity; a confusion matrix has true classes as rows.

Functions of a confusion matrix take any leading axes, so many candidates are scored at once.
"""

import numpy as np

CLASS_COUNT = 3


def confusion(labels: np.ndarray, decisions: np.ndarray, classes: int = CLASS_COUNT) -> np.ndarray:
    """(n,) labels and (..., n) decisions to (..., classes, classes) counts."""
    one_hot = np.eye(classes)
    return one_hot[labels].T @ one_hot[decisions]


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator == 0, 1, denominator)


def _hits(matrix: np.ndarray) -> np.ndarray:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def accuracy(matrix: np.ndarray) -> np.ndarray:
    return _hits(matrix).sum(-1) / matrix.sum((-2, -1))


def recall(matrix: np.ndarray) -> np.ndarray:
    return _ratio(_hits(matrix), matrix.sum(-1))


def precision(matrix: np.ndarray) -> np.ndarray:
    return _ratio(_hits(matrix), matrix.sum(-2))


def f1(matrix: np.ndarray) -> np.ndarray:
    return _ratio(2 * _hits(matrix), matrix.sum(-1) + matrix.sum(-2))


def balanced_accuracy(matrix: np.ndarray) -> np.ndarray:
    """Mean recall of the classes that someone has."""
    return recall(matrix).sum(-1) / (matrix.sum(-1) > 0).sum(-1)


def _macro(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The mean over the classes that someone has or is given."""
    return values.sum(-1) / (matrix.sum(-1) + matrix.sum(-2) > 0).sum(-1)


def macro_precision(matrix: np.ndarray) -> np.ndarray:
    return _macro(precision(matrix), matrix)


def macro_f1(matrix: np.ndarray) -> np.ndarray:
    return _macro(f1(matrix), matrix)


def weighted_f1(matrix: np.ndarray) -> np.ndarray:
    return (f1(matrix) * matrix.sum(-1)).sum(-1) / matrix.sum((-2, -1))


def quadratic_kappa(matrix: np.ndarray) -> np.ndarray:
    """Cohen's kappa with squared distances between stages; NaN when only one class occurs."""
    stages = np.arange(matrix.shape[-1])
    cost = (stages[:, None] - stages) ** 2
    observed = (matrix * cost).sum((-2, -1)) * matrix.sum((-2, -1))
    by_chance = ((matrix.sum(-1) @ cost) * matrix.sum(-2)).sum(-1)
    return np.where(by_chance == 0, np.nan, 1 - _ratio(observed, by_chance))


def severe_errors(matrix: np.ndarray) -> np.ndarray:
    """Confusions between the first class and the last, such as CN and AD."""
    return matrix[..., 0, -1] + matrix[..., -1, 0]


def macro_auc(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """One-vs-rest AUC of (..., n, classes) scores, averaged over the classes that are present."""
    from scipy.stats import rankdata

    member = np.eye(probabilities.shape[-1])[labels]
    inside, outside = member.sum(0), (1 - member).sum(0)
    wins = (rankdata(probabilities, axis=-2) * member).sum(-2) - inside * (inside + 1) / 2
    return _ratio(wins, inside * outside)[..., inside * outside > 0].mean(-1)
