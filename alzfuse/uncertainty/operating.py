"""The operating point: how readily the middle of three stages, or the second of two, is called."""

import math
from collections.abc import Sequence

import numpy as np

SOUGHT = 1


def margin(probabilities: np.ndarray) -> np.ndarray:
    """Compute by how much the sought class's probability exceeds the largest of the others."""
    return probabilities[..., SOUGHT] - _others(probabilities).max(-1)


def decide(probabilities: np.ndarray, margins: Sequence[float], recall: float | None) -> np.ndarray:
    """Decide on classes so that the sought one reaches about the given `recall`.

    `margins` are the sorted `margin` of its held-out members. Without a `recall`, the most
    probable class wins.
    """
    if recall is None or not margins:
        return probabilities.argmax(-1)
    threshold = margins[-max(math.ceil(round(recall * len(margins), 9)), 1)]
    return np.where(margin(probabilities) >= threshold, SOUGHT, _others(probabilities).argmax(-1))


def _others(probabilities: np.ndarray) -> np.ndarray:
    return np.where(np.arange(probabilities.shape[-1]) == SOUGHT, -np.inf, probabilities)
