"""The logistic meta-learner and its calibration ablation (fusion paper 4.7, A.6)."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import entr, logit, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from alzfuse.fusion.settings import CalibrationMethod, ClassWeights


def diagnostic_features(scores: np.ndarray) -> np.ndarray:
    """Build the meta-learner's features from (n, branches, classes) probabilities.

    Per branch they are its probabilities, confidence, margin and entropy; then agreement and votes.
    A branch that cannot answer takes the mean of those that can.
    """
    scores = np.where(np.isnan(scores), np.nanmean(scores, 1, keepdims=True), scores)
    ranked, decisions = np.sort(scores), scores.argmax(-1)
    confidence, margin = ranked[..., -1], ranked[..., -1] - ranked[..., -2]
    agreement = [first == second for first, second in combinations(decisions.T, 2)]
    votes = np.eye(scores.shape[-1])[decisions].mean(1)
    per_branch = [scores.reshape(len(scores), -1), confidence, margin, entr(scores).sum(-1)]
    return np.column_stack([*per_branch, *agreement, votes, scores.mean(1), scores.std(1)])


@dataclass(frozen=True)
class LogisticFusion:
    """A fitted meta-learner, with its standardisation folded into the coefficients."""

    coefficients: np.ndarray
    intercepts: np.ndarray

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """Fuse (n, branches, classes) probabilities into (n, classes)."""
        return softmax(diagnostic_features(scores) @ self.coefficients.T + self.intercepts, axis=1)

    def describe(self) -> dict[str, Any]:
        """Return nothing, since the coefficients are not reported."""
        return {}


@dataclass(frozen=True)
class MetaLearner:
    """The settings of a logistic meta-learner. `c` is the inverse of the L2 penalty."""

    c: float
    class_weights: ClassWeights

    def fit(self, scores: np.ndarray, labels: np.ndarray) -> LogisticFusion:
        """Fit on the branches' (n, branches, classes) probabilities."""
        features = diagnostic_features(scores)
        mean, spread = features.mean(0), features.std(0)
        spread[spread < 1e-9] = 1  # a soft-encoded branch has a constant confidence
        weights = self.class_weights
        model = LogisticRegression(
            C=self.c,
            class_weight=weights if weights == "balanced" else dict(enumerate(weights)),
            solver="newton-cholesky",
        ).fit((features - mean) / spread, labels)
        fitted = np.c_[model.coef_ / spread, model.intercept_]
        if len(fitted) == 1:  # of two classes, scikit-learn keeps only the second's log-odds
            fitted = np.r_[0 * fitted, fitted]
        coefficients = np.ascontiguousarray(fitted[:, :-1])
        return LogisticFusion(coefficients, fitted[:, -1] - coefficients @ mean)

    def describe(self) -> dict[str, Any]:
        """Return the settings, for the diagnostics."""
        return {"c": self.c, "class_weights": self.class_weights}


def calibrate(
    method: CalibrationMethod, validation: np.ndarray, labels: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Map each class's `probabilities` by a curve fitted on `validation`, and renormalise."""
    curve = {"platt": _platt, "isotonic": _isotonic}[method]
    columns = [
        curve(validation[:, index], labels == index, probabilities[:, index])
        for index in range(probabilities.shape[1])
    ]
    calibrated = np.column_stack(columns).clip(1e-6)  # isotonic steps can be zero for every class
    return calibrated / calibrated.sum(1, keepdims=True)


def _platt(seen: np.ndarray, positive: np.ndarray, new: np.ndarray) -> np.ndarray:
    def log_odds(probabilities: np.ndarray) -> np.ndarray:
        return logit(probabilities.clip(1e-9, 1 - 1e-9))[:, None]

    model = LogisticRegression(C=100).fit(log_odds(seen), positive)
    return model.predict_proba(log_odds(new))[:, 1]


def _isotonic(seen: np.ndarray, positive: np.ndarray, new: np.ndarray) -> np.ndarray:
    return IsotonicRegression(out_of_bounds="clip").fit(seen, positive).predict(new)
