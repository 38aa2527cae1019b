"""The scores that choose a checkpoint, from labels and probabilities. Higher is better."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from alzfuse.models.weights import balanced_samples
from alzfuse.scores.metrics import confusion, macro_f1
from alzfuse.scores.selection import balanced_score, cost_sensitive_score

Score = Callable[[np.ndarray, np.ndarray], float]
Selection = Literal["brier", "cost_sensitive", "balanced", "macro_f1"]


def brier_skill(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The Brier score with classes weighing the same, as 1 for perfect and 0 for a uniform guess.

    A score of decisions jumps when one person crosses a boundary; this one moves smoothly.
    """
    classes = probabilities.shape[1]
    errors = ((probabilities - np.eye(classes)[labels]) ** 2).sum(1)
    return float(1 - np.average(errors, weights=balanced_samples(labels)) / (1 - 1 / classes))


def _of_decisions(score: Callable[[np.ndarray], np.ndarray]) -> Score:
    return lambda labels, p: float(score(confusion(labels, p.argmax(1), p.shape[1])))


SCORES: dict[Selection, Score] = {
    "brier": brier_skill,
    "cost_sensitive": _of_decisions(cost_sensitive_score),
    "balanced": _of_decisions(balanced_score),
    "macro_f1": _of_decisions(macro_f1),
}
