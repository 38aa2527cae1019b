"""Every metric at once, for many weightings of the same people.

`weights` is (n, w): how often each person counts in each of w samples. A bootstrap replicate, a
fold and a subgroup are each one column, so scores are sorted once for all of them. A metric that a
sample leaves undefined, such as the AUC of a class that nobody in it has, is NaN.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from alzfuse.evaluation import metrics

CALIBRATION_BINS = 10
CALIBRATED_DRAWS = 500
NEEDING_ORDER = ("kappa", "severe_errors")


def panel(
    labels: np.ndarray,
    probabilities: np.ndarray,
    decisions: np.ndarray,
    classes: Sequence[str],
    weights: np.ndarray,
) -> dict[str, np.ndarray]:
    """Compute every metric, by name, as (w,) values."""
    matrix = weighted_confusion(labels, decisions, len(classes), weights)
    auc, average_precision = one_vs_rest(labels, probabilities, weights)
    by_class = {
        "f1": metrics.f1(matrix),
        "precision": metrics.precision(matrix),
        "recall": metrics.recall(matrix),
        "specificity": metrics.specificity(matrix),
        "npv": metrics.negative_predictive_value(matrix),
        "auc": auc,
        "ap": average_precision,
    }
    pairs = combinations(range(len(classes)), 2) if len(classes) > 2 else ()
    by_pair = {
        pair_metric(classes[first], classes[second]): pair_auc(
            labels, probabilities, first, second, weights
        )
        for first, second in pairs
    }
    return (
        {
            "accuracy": metrics.accuracy(matrix),
            "balanced_accuracy": metrics.balanced_accuracy(matrix),
            "macro_f1": metrics.macro_f1(matrix),
            "macro_precision": metrics.macro_precision(matrix),
            "weighted_f1": metrics.weighted_f1(matrix),
            "auc": mean_of_defined(auc),
            "ap": mean_of_defined(average_precision),
            "log_loss": log_loss(labels, probabilities, weights),
            "ece": calibration_error(labels, probabilities, weights),
            "kappa": metrics.quadratic_kappa(matrix),
            "severe_errors": metrics.severe_errors(matrix),
        }
        | {
            f"{metric}_{name}": values[:, index]
            for metric, values in by_class.items()
            for index, name in enumerate(classes)
        }
        | by_pair
    )


def pair_metric(first: str, second: str) -> str:
    """Name the AUC of two classes."""
    return f"auc_{first}_vs_{second}"


def pair_auc(
    labels: np.ndarray, probabilities: np.ndarray, first: int, second: int, weights: np.ndarray
) -> np.ndarray:
    """Compute the AUC among the people of two classes, from the ratio of their probabilities."""
    both = (labels == first) | (labels == second)
    if not (both.any() and (labels[both] == second).any()):
        return np.full(weights.shape[1], np.nan)
    one, other = probabilities[both][:, [first, second]].T + np.finfo(float).tiny
    share = (other / (one + other)).round(12)  # equal ratios tie, whatever their rounding errors
    return metrics.Ranking(labels[both] == second, share, weights[both]).auc()


def everyone(count: int) -> np.ndarray:
    """Return the (count, 1) weighting in which each person counts once."""
    return np.ones((count, 1))


def weighted_confusion(
    labels: np.ndarray, decisions: np.ndarray, classes: int, weights: np.ndarray
) -> np.ndarray:
    """Compute a confusion matrix for each weighting, as (w, classes, classes)."""
    cells = np.eye(classes**2)[labels * classes + decisions]
    return (weights.T @ cells).reshape(-1, classes, classes)


def one_vs_rest(
    labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Compute each class's AUC and average precision, both (w, classes)."""
    rankings = (
        metrics.Ranking(labels == index, scores, weights)
        for index, scores in enumerate(probabilities.T)
    )
    areas = [(each.auc(), each.average_precision()) for each in rankings]
    auc, average_precision = np.transpose(areas, (1, 2, 0))
    return auc, average_precision


def mean_of_defined(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """Average the values that are not NaN. With none it gives NaN, and no warning."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / (~np.isnan(values)).sum(axis)


def log_loss(labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Compute the mean negative log-probability of the true class, as (w,)."""
    tiny = np.finfo(float).eps
    of_truth = probabilities[np.arange(len(labels)), labels].clip(tiny, 1 - tiny)
    return -np.log(of_truth) @ weights / weights.sum(0)


def calibration_bins(probabilities: np.ndarray) -> np.ndarray:
    """Bin people by their top probability: (n, 10) membership of (0, 0.1], (0.1, 0.2], ..."""
    edges = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS
    return np.eye(CALIBRATION_BINS)[np.searchsorted(edges, probabilities.max(1))]


def calibration_error(
    labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Compute the top-label expected calibration error, as (w,)."""
    gap = (probabilities.argmax(1) == labels) - probabilities.max(1)
    by_bin = weights.T @ (calibration_bins(probabilities) * gap[:, None])
    return np.abs(by_bin).sum(1) / weights.sum(0)


def ece_if_calibrated(probabilities: np.ndarray) -> np.ndarray:
    """Give the mean and 95th percentile of the ECE, were these (n, classes) probabilities true.

    An ECE is never zero, since a bin's accuracy strays from its confidence by chance.
    """
    confidence = probabilities.max(1, keepdims=True)
    correct = np.random.default_rng(0).random((len(confidence), CALIBRATED_DRAWS)) < confidence
    by_bin = calibration_bins(probabilities).T @ (correct - confidence)
    errors = np.abs(by_bin).sum(0) / len(confidence)
    return np.array([errors.mean(), np.quantile(errors, 0.95)])
