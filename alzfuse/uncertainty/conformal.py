"""Class-wise cross-conformal sets.

A person's score for a class is their calibrated probability of it, which gives smaller sets than
the fused one.
"""

from collections.abc import Sequence

import numpy as np

from alzfuse.core.settings import Settings

DECIMALS = 3


class FoldScores(Settings):
    """One fold's conformal scores.

    For each class, sorted: the probability of it that the fold's model gave its held-out members.
    """

    repeat: int
    fold: int
    scores: tuple[tuple[float, ...], ...]

    @classmethod
    def of(
        cls, repeat: int, fold: int, probabilities: np.ndarray, labels: np.ndarray
    ) -> "FoldScores":
        """Collect the scores from a fold's held-out (n, classes) probabilities."""
        own = (probabilities[labels == c, c] for c in range(probabilities.shape[1]))
        return cls(repeat=repeat, fold=fold, scores=tuple(map(coarsen, own)))


def coarsen(scores: np.ndarray) -> tuple[float, ...]:
    """Sort scores and round them down, so that they identify nobody and only add coverage."""
    return tuple((np.floor(np.sort(scores) * 10**DECIMALS) / 10**DECIMALS).tolist())


def p_values(folds: Sequence[FoldScores], probabilities: Sequence[np.ndarray]) -> np.ndarray:
    """Compute (n, classes) conformal p-values, from each fold model's probabilities.

    The share of a class's held-out people who look no more like it than the new person does, under
    the model that held them out. The new person counts among them, once per repeat.
    """
    repeats = len({fold.repeat for fold in folds})
    below = [
        [np.searchsorted(scores, own, "right") for scores, own in zip(f.scores, p.T, strict=True)]
        for f, p in zip(folds, probabilities, strict=True)
    ]
    counts = [[len(scores) for scores in fold.scores] for fold in folds]
    return (repeats + np.sum(below, 0).T) / (repeats + np.sum(counts, 0))


def prediction_sets(p: np.ndarray, coverage: float) -> np.ndarray:
    """Turn p-values into (n, classes) set membership. The class with the highest always stays."""
    return _plausible(p, coverage) | (p == p.max(-1, keepdims=True))


def never_rejected(folds: Sequence[FoldScores], coverage: float) -> np.ndarray:
    """Mark the classes with so few calibration people that every set holds them."""
    lowest = p_values(folds, [np.full((1, len(folds[0].scores)), -1.0)] * len(folds))[0]
    return _plausible(lowest, coverage)


def _plausible(p: np.ndarray, coverage: float) -> np.ndarray:
    return p > round(1 - coverage, 12)


def set_name(members: np.ndarray, classes: Sequence[str]) -> str:
    """Name a set, as in `CN or MCI`."""
    return " or ".join(np.compress(members, classes))
