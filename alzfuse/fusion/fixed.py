"""The fixed convex fusion (fusion paper 4.7)."""

import numpy as np

from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.fusion.settings import FUSION, FusionSettings, SoftDecision


def soft_encode(decisions: np.ndarray, classes: int, confidence: float) -> np.ndarray:
    """Turn decisions into scores, with `confidence` on the decided class. -1 gives NaN."""
    scores = np.where(np.eye(classes)[decisions], confidence, (1 - confidence) / (classes - 1))
    return np.where(decisions[..., None] < 0, np.nan, scores)


def branch_scores(branches: OutOfFold, soft: SoftDecision) -> np.ndarray:
    """Stack the fusions' input, as (repeats, n, branches, classes). NaN is no answer."""
    scores = [
        soft_encode(branches.decisions[name], len(branches.classes), soft.confidence)
        if name in soft.branches
        else branches.probabilities[name]
        for name in branches.models
    ]
    return np.stack(scores, axis=-2)


def combine(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average the branches by weight (fusion paper, Eq. 10, 33 and 34).

    `weights` is (branches,), or (classes, branches) for a mix per class. The branches that answer
    share the others' weight in proportion. Where none does, the result is NaN.
    """
    mixed = np.nansum(scores * np.atleast_2d(weights).T, axis=-2)
    with np.errstate(invalid="ignore"):
        return mixed / mixed.sum(-1, keepdims=True)


def fuse(branches: OutOfFold, settings: FusionSettings) -> OutOfFold:
    """Fuse the branches by their fixed weights."""
    weights = np.array(list(settings.weights(branches.models).values()))
    return branches.with_models(
        {FUSION: combine(branch_scores(branches, settings.soft_decision), weights)}
    )
