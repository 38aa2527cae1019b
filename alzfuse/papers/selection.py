"""The papers' scores for choosing checkpoints, thresholds and configurations.

Each takes confusion matrices with any leading axes.
"""

import numpy as np

from alzfuse.evaluation.metrics import accuracy, balanced_accuracy, f1, macro_f1, severe_errors

CN, MCI, AD = 0, 1, 2


def error_cost(matrix: np.ndarray) -> np.ndarray:
    """Sum the errors, each weighted by its clinical cost (fusion paper, Eq. 22)."""
    missed_ad = matrix[..., AD, CN] + matrix[..., AD, MCI]
    false_ad = matrix[..., CN, AD] + matrix[..., MCI, AD]
    missed_cn = matrix[..., CN, MCI] + matrix[..., CN, AD]
    return 3 * missed_ad + false_ad + 2 * severe_errors(matrix) + 2 * missed_cn


def cost_sensitive_score(matrix: np.ndarray) -> np.ndarray:
    """Score a checkpoint of the PET branch (fusion paper, Eq. 21)."""
    return (
        0.45 * f1(matrix)[..., MCI]
        + 0.35 * macro_f1(matrix)
        + 0.20 * balanced_accuracy(matrix)
        - 0.10 * error_cost(matrix) / matrix.sum((-2, -1))
    )


def balanced_score(matrix: np.ndarray) -> np.ndarray:
    """Score a checkpoint of the MRI branch (fusion paper, Eq. 7)."""
    return 0.5 * balanced_accuracy(matrix) + 0.5 * macro_f1(matrix)


def tabular_score(matrix: np.ndarray, auc: np.ndarray) -> np.ndarray:
    """Score a configuration of the tabular branch (fusion paper, Eq. 23)."""
    return (
        0.35 * macro_f1(matrix)
        + 0.25 * balanced_accuracy(matrix)
        + 0.25 * f1(matrix)[..., MCI]
        + 0.10 * f1(matrix)[..., AD]
        + 0.05 * auc
        - 0.002 * severe_errors(matrix)
    )


def threshold_score(matrix: np.ndarray) -> np.ndarray:
    """Score the hierarchical branch's thresholds (fusion paper, Eq. 29 and 30)."""
    return (
        0.30 * balanced_accuracy(matrix)
        + 0.25 * macro_f1(matrix)
        + 0.20 * f1(matrix)[..., MCI]
        + 0.25 * (1 - severe_errors(matrix) / matrix.sum((-2, -1)))
    )


def fusion_score(matrix: np.ndarray, auc: np.ndarray, average_precision: np.ndarray) -> np.ndarray:
    """Score a configuration of a learned fusion (fusion paper, Eq. 36)."""
    return (
        0.23 * accuracy(matrix)
        + 0.23 * macro_f1(matrix)
        + 0.18 * balanced_accuracy(matrix)
        + 0.12 * f1(matrix)[..., MCI]
        + 0.10 * f1(matrix)[..., AD]
        + 0.07 * auc
        + 0.07 * average_precision
        - 0.0045 * severe_errors(matrix)
    )
