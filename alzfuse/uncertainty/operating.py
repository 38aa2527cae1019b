"""The operating point: how readily the middle class is called."""

import math
from collections.abc import Sequence

import numpy as np

from alzfuse.papers.selection import AD, CN, MCI


def middle_margin(probabilities: np.ndarray) -> np.ndarray:
    """By how much the middle class leads its stronger rival."""
    return probabilities[..., MCI] - np.maximum(probabilities[..., CN], probabilities[..., AD])


def decide(probabilities: np.ndarray, margins: Sequence[float], recall: float | None) -> np.ndarray:
    """Call the middle class from the margin that `recall` of its sorted `margins` reach."""
    if recall is None or not margins:
        return probabilities.argmax(-1)
    threshold = margins[-max(math.ceil(round(recall * len(margins), 9)), 1)]
    rival = np.where(probabilities[..., AD] > probabilities[..., CN], AD, CN)
    return np.where(middle_margin(probabilities) >= threshold, MCI, rival)
