"""The one nested selection of every learned fusion (fusion paper A.5.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from alzfuse.evaluation.metrics import confusion
from alzfuse.evaluation.panel import everyone, mean_of_defined, one_vs_rest
from alzfuse.papers.selection import fusion_score, macro_score

MAX_INNER_FOLDS = 5


class Fitted(Protocol):
    """A fitted fusion: it maps (n, branches, classes) probabilities to (n, classes)."""

    def predict(self, scores: np.ndarray) -> np.ndarray: ...

    def describe(self) -> dict[str, Any]: ...


class Candidate(Protocol):
    """One configuration of a learned fusion, not yet fitted."""

    def fit(self, scores: np.ndarray, labels: np.ndarray) -> Fitted: ...

    def describe(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Choice:
    """The best candidate, refitted, and what it predicted for the inner validation people."""

    candidate: Candidate
    fitted: Fitted
    validation: np.ndarray

    def describe(self) -> dict[str, Any]:
        """Return the chosen settings and what was fitted, for the diagnostics."""
        return self.candidate.describe() | self.fitted.describe()


def choose(
    candidates: Sequence[Candidate],
    scores: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    as_paper: bool,
) -> Choice:
    """Select the best candidate on pooled inner predictions, and refit it.

    `scores` is (n, branches, classes), and `folds` says which fold gave each person's. All are of
    training people only. `as_paper` scores by Eq. 36, and not by `macro_score`.
    """
    inner = inner_folds(folds, labels)
    predictions = [_cross_predict(candidate, scores, labels, inner) for candidate in candidates]
    best = int(np.argmax([_score(labels, predicted, as_paper) for predicted in predictions]))
    return Choice(candidates[best], candidates[best].fit(scores, labels), predictions[best])


def inner_folds(folds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Reuse the scores' folds as inner folds, or stratify anew if one holds a whole class."""
    inner = np.unique(folds, return_inverse=True)[1] % MAX_INNER_FOLDS
    if all(set(labels[inner != fold]) == set(labels) for fold in set(inner)):
        return inner
    return np.argsort(np.argsort(labels, kind="stable")) % MAX_INNER_FOLDS


def _cross_predict(
    candidate: Candidate, scores: np.ndarray, labels: np.ndarray, inner: np.ndarray
) -> np.ndarray:
    predicted = np.empty((len(labels), scores.shape[-1]))
    for fold in np.unique(inner):
        out = inner == fold
        predicted[out] = candidate.fit(scores[~out], labels[~out]).predict(scores[out])
    return predicted


def _score(labels: np.ndarray, probabilities: np.ndarray, as_paper: bool) -> float:
    areas = one_vs_rest(labels, probabilities, everyone(len(labels)))
    auc, average_precision = (mean_of_defined(area[0]) for area in areas)
    matrix = confusion(labels, probabilities.argmax(1), probabilities.shape[1])
    return float(
        fusion_score(matrix, auc, average_precision) if as_paper else macro_score(matrix, auc)
    )
