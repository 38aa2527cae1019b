"""Class weights, from the count of each class among the training samples."""

import numpy as np


def inverse_frequency(counts: np.ndarray) -> np.ndarray:
    """Weigh classes inversely to their sample counts (fusion paper, Eq. 6)."""
    return counts.sum() / (len(counts) * counts)


def effective_number(counts: np.ndarray, beta: float) -> np.ndarray:
    """Compute class-balanced weights from effective sample counts (fusion paper, Eq. 5).

    `beta` runs from 0, which weighs all classes alike, toward 1, which gives inverse frequency.
    """
    return unit_mean((1 - beta) / (1 - beta**counts))


def unit_mean(weights: np.ndarray) -> np.ndarray:
    """Rescale weights to a mean of one."""
    return weights / weights.mean()


def balanced_samples(labels: np.ndarray) -> np.ndarray:
    """Weigh samples so that classes count alike, with a mean of one (fusion paper, Eq. 31)."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return inverse_frequency(counts)[classes]
