"""Class weights, from the count of each class among the training samples."""

import numpy as np


def inverse_frequency(counts: np.ndarray) -> np.ndarray:
    """Eq. 6."""
    return counts.sum() / (len(counts) * counts)


def effective_number(counts: np.ndarray, beta: float) -> np.ndarray:
    """Eq. 5."""
    return unit_mean((1 - beta) / (1 - beta**counts))


def unit_mean(weights: np.ndarray) -> np.ndarray:
    return weights / weights.mean()


def balanced_samples(labels: np.ndarray) -> np.ndarray:
    """Weigh each sample so that all classes count alike, with a mean of one (Eq. 31)."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return inverse_frequency(counts)[classes]
