"""From the two stages' probabilities to three classes (A.4.3 and A.4.4)."""

import numpy as np

from alzfuse.evaluation.metrics import confusion
from alzfuse.papers.selection import AD, CN, MCI, threshold_score

THRESHOLDS = np.arange(0.1, 0.901, 0.025).round(3)


def recompose(impaired: np.ndarray, dementia: np.ndarray) -> np.ndarray:
    """Turn the two stages' probabilities into those of three classes (fusion paper, Eq. 9).

    `impaired` is P(not CN), and `dementia` is P(AD | not CN).
    """
    return np.c_[1 - impaired, impaired * (1 - dementia), impaired * dementia]


def decide(
    impaired: np.ndarray,
    dementia: np.ndarray,
    first: np.ndarray | float,
    second: np.ndarray | float,
    gate: float,
) -> np.ndarray:
    """Decide on a class by thresholding both stages (fusion paper, Eq. 27 and 28).

    `first` and `second` are the stages' thresholds. AD also needs `impaired` to reach `gate`.
    """
    return np.select([impaired < first, (dementia >= second) & (impaired >= gate)], [CN, AD], MCI)


def tune_thresholds(
    labels: np.ndarray, impaired: np.ndarray, dementia: np.ndarray, gate: float
) -> tuple[float, float]:
    """Find the two thresholds with the best `threshold_score`; of equals, the nearest to 0.5."""
    first, second = (axis.ravel() for axis in np.meshgrid(THRESHOLDS, THRESHOLDS))
    decisions = decide(impaired, dementia, first[:, None], second[:, None], gate)
    scores = threshold_score(confusion(labels, decisions, 3)).round(12)
    best = np.lexsort([np.hypot(first - 0.5, second - 0.5), -scores])[0]
    return float(first[best]), float(second[best])
