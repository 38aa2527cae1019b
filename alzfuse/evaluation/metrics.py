"""Metrics. Classes are numbered from 0; a confusion matrix has true classes as rows.

Functions of a confusion matrix take any leading axes, so many candidates are scored at once.
"""

from typing import Literal

import numpy as np


def confusion(labels: np.ndarray, decisions: np.ndarray, classes: int) -> np.ndarray:
    """Count (..., classes, classes) confusions from (n,) labels and (..., n) decisions."""
    one_hot = np.eye(classes)
    return one_hot[labels].T @ one_hot[decisions]


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator == 0, 1, denominator)


def _hits(matrix: np.ndarray) -> np.ndarray:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def accuracy(matrix: np.ndarray) -> np.ndarray:
    """Compute the share of correct decisions."""
    return _hits(matrix).sum(-1) / matrix.sum((-2, -1))


def recall(matrix: np.ndarray) -> np.ndarray:
    """Compute each class's recall, which is 0 if nobody has the class."""
    return _ratio(_hits(matrix), matrix.sum(-1))


def precision(matrix: np.ndarray) -> np.ndarray:
    """Compute each class's precision, which is 0 if nobody is given the class."""
    return _ratio(_hits(matrix), matrix.sum(-2))


def specificity(matrix: np.ndarray) -> np.ndarray:
    """Compute, for each class, the share of everyone else who is not given it."""
    return _share_of_true_negatives(matrix, matrix.sum(-1))


def negative_predictive_value(matrix: np.ndarray) -> np.ndarray:
    """Compute, for each class, the share of those who are not given it who do not have it."""
    return _share_of_true_negatives(matrix, matrix.sum(-2))


def _share_of_true_negatives(matrix: np.ndarray, positives: np.ndarray) -> np.ndarray:
    total = matrix.sum((-2, -1))[..., None]
    true_negatives = total - matrix.sum(-1) - matrix.sum(-2) + _hits(matrix)
    return np.where(total == positives, np.nan, _ratio(true_negatives, total - positives))


def f1(matrix: np.ndarray) -> np.ndarray:
    """Compute each class's F1 score."""
    return _ratio(2 * _hits(matrix), matrix.sum(-1) + matrix.sum(-2))


def balanced_accuracy(matrix: np.ndarray) -> np.ndarray:
    """Average the recall over the classes that someone has."""
    return _macro(recall(matrix), matrix)


def _macro(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Average over the classes that someone has, so that predicting another adds no zero."""
    return values.sum(-1) / (matrix.sum(-1) > 0).sum(-1)


def macro_precision(matrix: np.ndarray) -> np.ndarray:
    """Average the precision over the classes that someone has."""
    return _macro(precision(matrix), matrix)


def macro_f1(matrix: np.ndarray) -> np.ndarray:
    """Average F1 over the classes that someone has."""
    return _macro(f1(matrix), matrix)


def weighted_f1(matrix: np.ndarray) -> np.ndarray:
    """Average F1 over the classes, weighted by their sizes."""
    return (f1(matrix) * matrix.sum(-1)).sum(-1) / matrix.sum((-2, -1))


def quadratic_kappa(matrix: np.ndarray) -> np.ndarray:
    """Compute Cohen's kappa with quadratic weights. It is NaN if only one class occurs."""
    stages = np.arange(matrix.shape[-1])
    cost = (stages[:, None] - stages) ** 2
    observed = (matrix * cost).sum((-2, -1)) * matrix.sum((-2, -1))
    by_chance = ((matrix.sum(-1) @ cost) * matrix.sum(-2)).sum(-1)
    return np.where(by_chance == 0, np.nan, 1 - _ratio(observed, by_chance))


def severe_errors(matrix: np.ndarray) -> np.ndarray:
    """Count the confusions between the first class and the last, such as CN and AD."""
    return matrix[..., 0, -1] + matrix[..., -1, 0]


def macro_auc(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Average the one-vs-rest AUC of (..., n, classes) scores over the classes present."""
    once = np.ones((len(labels), 1))
    areas = [Ranking(labels == c, probabilities[..., c], once).auc() for c in np.unique(labels)]
    return np.concatenate(areas, axis=-1).mean(-1)


class Ranking:
    """People in the order of their scores, for the areas under two curves.

    `positive` is (n,) and `scores` (..., n). `weights` is (n, w): how often each person counts in
    each of w samples. Each area is (..., w), and NaN where it is undefined.
    """

    def __init__(self, positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> None:
        rows, self.shape = -scores.reshape(-1, len(positive)), (*scores.shape[:-1], -1)
        self.case_scores, self.case_weights = _ranked(rows, weights, positive)
        self.control_scores, control_weights = _ranked(rows, weights, ~positive)
        self.controls_so_far = _running_sum(control_weights)
        self.cases = self.case_weights.sum(1)
        self.false = self._above(self.controls_so_far, self.control_scores, "right")

    def auc(self) -> np.ndarray:
        """Compute the area under the ROC curve. A tie counts half."""
        strictly_false = self._above(self.controls_so_far, self.control_scores, "left")
        losses = self._over_cases(self.false + strictly_false) / 2
        pairs = self.cases * self.controls_so_far[:, -1]
        with np.errstate(invalid="ignore"):
            return ((pairs - losses) / pairs).reshape(self.shape)

    def average_precision(self) -> np.ndarray:
        """Compute the area under the precision-recall curve."""
        true = self._above(_running_sum(self.case_weights), self.case_scores, "right")
        precisions = self._over_cases(true / np.maximum(true + self.false, 1e-300))
        with np.errstate(invalid="ignore"):
            return (precisions / self.cases).reshape(self.shape)

    def _above(
        self, so_far: np.ndarray, ranked: np.ndarray, side: Literal["left", "right"]
    ) -> np.ndarray:
        """The weight of those who score above each case. The side `right` counts ties in."""
        rows = zip(so_far, ranked, self.case_scores, strict=True)
        return np.array([sums.take(row.searchsorted(at, side), 0) for sums, row, at in rows])

    def _over_cases(self, values: np.ndarray) -> np.ndarray:
        return np.einsum("riw,riw->rw", self.case_weights, values)


def _ranked(
    rows: np.ndarray, weights: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the members' values in each row, and give their weights in that order."""
    values = rows[:, members]
    order = np.argsort(values, kind="stable")
    return np.take_along_axis(values, order, -1), weights[np.flatnonzero(members)[order]]


def _running_sum(weights: np.ndarray) -> np.ndarray:
    """Along the middle axis, entry i is the sum of the first i."""
    rows, people, samples = weights.shape
    sums = np.zeros((rows, people + 1, samples))
    np.cumsum(weights, 1, out=sums[:, 1:])
    return sums
