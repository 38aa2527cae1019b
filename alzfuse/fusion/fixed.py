"""The fixed convex fusion (fusion paper 4.7)."""

import numpy as np

from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.fusion.settings import FUSION, FusionSettings, SoftDecision


def soft_encode(decisions: np.ndarray, classes: int, confidence: float) -> np.ndarray:
    return np.where(np.eye(classes)[decisions], confidence, (1 - confidence) / (classes - 1))


def branch_scores(branches: OutOfFold, soft: SoftDecision) -> np.ndarray:
    """(repeats, n, branches, classes): what every fusion is given."""
    scores = [
        soft_encode(branches.decisions[name], len(branches.classes), soft.confidence)
        if name in soft.branches
        else branches.probabilities[name]
        for name in branches.models
    ]
    return np.stack(scores, axis=-2)


def combine(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Eq. 10, 33 and 34. `weights` is (branches,), or (classes, branches) for a mix per class."""
    mixed = (scores * np.atleast_2d(weights).T).sum(-2)
    return mixed / mixed.sum(-1, keepdims=True)


def fuse(branches: OutOfFold, settings: FusionSettings) -> OutOfFold:
    weights = np.array(list(settings.weights(branches.models).values()))
    return branches.with_models(
        {FUSION: combine(branch_scores(branches, settings.soft_decision), weights)}
    )
