"""The convex superlearner (fusion paper A.5). `scores` are (n, branches, classes)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from alzfuse.fusion.fixed import combine
from alzfuse.models.weights import balanced_samples

# Every branch may give the true class a probability of exactly zero.
FLOOR = 1e-12


@dataclass(frozen=True)
class ConvexFusion:
    """A fitted weighted mean of the branches.

    `weights` has one row, or a row per class.
    """

    weights: np.ndarray

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """Fuse the branches' scores into (n, classes) probabilities."""
        return combine(scores + FLOOR, self.weights)

    def describe(self) -> dict[str, Any]:
        """Return the weights, for the diagnostics."""
        return {"weights": self.weights.tolist()}


@dataclass(frozen=True)
class Superlearner:
    """The settings of a convex fusion whose weights are learned.

    `classwise` gives each class its own weights. `penalty` is the paper's λ, which pulls them
    toward `anchor`, a weight per branch.
    """

    classwise: bool
    penalty: float
    anchor: tuple[float, ...]

    def fit(self, scores: np.ndarray, labels: np.ndarray) -> ConvexFusion:
        """Find the weights that minimise `anchored_objective`."""
        anchor = np.array(self.anchor) / sum(self.anchor)
        start = np.tile(np.log(anchor), scores.shape[-1] if self.classwise else 1)
        by_class = np.nan_to_num(np.ascontiguousarray(scores.T) + FLOOR)
        member = np.eye(len(by_class))[:, labels]
        arguments = by_class, member, balanced_samples(labels), anchor, self.penalty
        logits = minimize(anchored_objective, start, arguments, "BFGS", jac=True).x
        return ConvexFusion(softmax(logits.reshape(-1, len(anchor)), axis=1))

    def describe(self) -> dict[str, Any]:
        """Return the settings, for the diagnostics."""
        return {"family": "classwise" if self.classwise else "global", "lambda": self.penalty}


def balanced_nll(of_truth: np.ndarray, omega: np.ndarray) -> float:
    """Compute the class-balanced negative log-likelihood (Eq. 32).

    `of_truth` is the probability given to each person's true class, and `omega` their weight.
    """
    return float(-np.log(of_truth) @ omega / len(omega))


def anchored_objective(
    logits: np.ndarray,
    scores: np.ndarray,
    member: np.ndarray,
    omega: np.ndarray,
    anchor: np.ndarray,
    penalty: float,
) -> tuple[float, np.ndarray]:
    """Compute the balanced log-loss plus the pull to the anchor (Eq. 35), and its gradient.

    The weights are the softmax of `logits`. Here `scores` is (classes, branches, n), and `member`
    holds the one-hot labels as (classes, n).
    """
    weights = softmax(logits.reshape(-1, len(anchor)), axis=1)
    mixed = (weights[:, None] @ scores)[:, 0]
    total, of_truth = mixed.sum(0), (mixed * member).sum(0)
    value = balanced_nll(of_truth / total, omega) + penalty * ((weights - anchor) ** 2).sum()
    by_mixed = (1 / total - member / of_truth) * omega / len(omega)
    by_weight = (scores @ by_mixed[:, :, None]).reshape(-1, *weights.shape).sum(0)
    by_weight += 2 * penalty * (weights - anchor)
    by_logit = weights * (by_weight - (by_weight * weights).sum(1, keepdims=True))
    return value, by_logit.ravel()
