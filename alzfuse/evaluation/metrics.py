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
    once, present = np.ones((len(labels), 1)), np.unique(labels)
    areas = [
        [ranking_areas(labels == index, scores[:, index], once)[0][0] for index in present]
        for scores in probabilities.reshape(-1, *probabilities.shape[-2:])
    ]
    return np.reshape(areas, (*probabilities.shape[:-2], -1)).mean(-1)


def ranking_areas(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the areas under the ROC curve and under the precision-recall curve, both (w,).

    `positive` and `scores` are (n,). `weights` is (n, w): how often each person counts in each of
    w samples. A tie counts half in the first area. An area that is undefined is NaN.
    """
    order = np.argsort(-scores, kind="stable")
    cases, controls = order[positive[order]], order[~positive[order]]
    case_weights, case_scores, control_scores = weights[cases], -scores[cases], -scores[controls]
    cases_so_far, controls_so_far = _running_sum(case_weights), _running_sum(weights[controls])
    # At each case's own score: the weight of the cases and controls that score at least as high.
    true = cases_so_far[np.searchsorted(case_scores, case_scores, "right")]
    false = controls_so_far[np.searchsorted(control_scores, case_scores, "right")]
    strictly_false = controls_so_far[np.searchsorted(control_scores, case_scores, "left")]
    losses = np.einsum("iw,iw->w", case_weights, false + strictly_false) / 2
    precisions = np.einsum("iw,iw->w", case_weights, true / np.maximum(true + false, 1e-300))
    pairs = cases_so_far[-1] * controls_so_far[-1]
    with np.errstate(invalid="ignore"):
        return (pairs - losses) / pairs, precisions / cases_so_far[-1]


def _running_sum(weights: np.ndarray) -> np.ndarray:
    """Row i is the sum of the first i rows."""
    sums = np.zeros((len(weights) + 1, weights.shape[1]))
    np.cumsum(weights, 0, out=sums[1:])
    return sums
