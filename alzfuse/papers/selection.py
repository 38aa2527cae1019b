"""The papers' scores for choosing checkpoints, thresholds and configurations.

Each takes confusion matrices with any leading axes.
"""

from typing import Literal

import numpy as np

from alzfuse.core.errors import InputError
from alzfuse.evaluation.metrics import accuracy, balanced_accuracy, f1, macro_f1, severe_errors

CN, MCI, AD = 0, 1, 2
# How a search chooses: by the fusion paper's own score, or by one that suits any classes.
Selection = Literal["fusion_paper", "macro"]


def is_three_stages(class_count: int, ordered: bool) -> bool:
    """Tell whether the classes are like the papers', which their scores and weights assume."""
    return class_count == 3 and ordered


def need_three_stages(what: str, class_count: int, ordered: bool, remedy: str) -> None:
    """Refuse `what` under any other target."""
    if not is_three_stages(class_count, ordered):
        has = f"{class_count} {'' if ordered else 'unordered '}classes"
        raise InputError(f"{what} needs three ordered classes, and the target has {has}. {remedy}")


def uses_paper_score(select: Selection | None, class_count: int, ordered: bool) -> bool:
    """Unless `select` says, the paper's score serves where it is defined."""
    if select == "fusion_paper":
        need_three_stages("select: fusion_paper", class_count, ordered, "Set it to macro")
    return select != "macro" and is_three_stages(class_count, ordered)


def macro_score(matrix: np.ndarray, auc: np.ndarray) -> np.ndarray:
    """Score a configuration so that all classes count alike."""
    return (macro_f1(matrix) + balanced_accuracy(matrix) + auc) / 3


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
