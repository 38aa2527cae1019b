"""The scores that choose a checkpoint, from labels and probabilities. Higher is better."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from alzfuse.evaluation.metrics import confusion, macro_f1
from alzfuse.models.weights import balanced_samples, unit_mean
from alzfuse.papers.selection import balanced_score, cost_sensitive_score

Score = Callable[[np.ndarray, np.ndarray], float]
Selection = Literal["brier", "cost_sensitive", "balanced", "macro_f1"]


def brier_skills(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each person's Brier score, as 1 for perfect and 0 for a uniform guess, times their weight."""
    classes = probabilities.shape[1]
    errors = ((probabilities - np.eye(classes)[labels]) ** 2).sum(1)
    return (1 - errors / (1 - 1 / classes)) * unit_mean(balanced_samples(labels))


def brier_skill(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Classes weigh the same. It moves smoothly, where a score of decisions jumps."""
    return float(brier_skills(labels, probabilities).mean())


def _of_decisions(score: Callable[[np.ndarray], np.ndarray]) -> Score:
    return lambda labels, p: float(score(confusion(labels, p.argmax(1), p.shape[1])))


SCORES: dict[Selection, Score] = {
    "brier": brier_skill,
    "cost_sensitive": _of_decisions(cost_sensitive_score),
    "balanced": _of_decisions(balanced_score),
    "macro_f1": _of_decisions(macro_f1),
}
