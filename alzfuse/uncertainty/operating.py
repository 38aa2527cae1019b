"""The operating point: how readily the middle class is called."""

import math
from collections.abc import Sequence

import numpy as np

from alzfuse.papers.selection import AD, CN, MCI


def middle_margin(probabilities: np.ndarray) -> np.ndarray:
    """Compute by how much the middle class's probability exceeds the larger of the others."""
    return probabilities[..., MCI] - np.maximum(probabilities[..., CN], probabilities[..., AD])


def decide(probabilities: np.ndarray, margins: Sequence[float], recall: float | None) -> np.ndarray:
    """Decide on classes so that the middle class reaches about the given `recall`.

    `margins` are the sorted `middle_margin` of its held-out members. Without a `recall`, the most
    probable class wins.
    """
    if recall is None or not margins:
        return probabilities.argmax(-1)
    threshold = margins[-max(math.ceil(round(recall * len(margins), 9)), 1)]
    rival = np.where(probabilities[..., AD] > probabilities[..., CN], AD, CN)
    return np.where(middle_margin(probabilities) >= threshold, MCI, rival)
