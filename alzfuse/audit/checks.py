"""What the audit's checks share: their result, refitting, and the comparison with chance."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr

from alzfuse.evaluation.metrics import macro_auc

LabelledFolds = tuple[pd.Series, pd.DataFrame]  # class names by subject, and a fold table
# Gives the held-out predictions of some models, under each pair of labels and folds.
Refit = Callable[[Sequence[LabelledFolds]], list[pd.DataFrame]]
EXAMPLES = 10


@dataclass(frozen=True)
class Check:
    """The result of one of the audit's checks.

    Only `LEAK` fails an audit. A `look` is a shortcut that a reader should be told of.
    """

    title: str
    outcome: Literal["pass", "LEAK", "look", "info", "skip"]
    lines: Sequence[str]


def leak_check(title: str, found: Sequence[str], remedy: str, otherwise: str) -> Check:
    """Fail with the first few `found` and the `remedy`, or pass with the text `otherwise`."""
    if not found:
        return Check(title, "pass", [otherwise])
    more = [f"and {len(found) - EXAMPLES} more"] * (len(found) > EXAMPLES)
    return Check(title, "LEAK", [*found[:EXAMPLES], *more, remedy])


def against_chance(folds: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[float, float]:
    """Compute the mean AUC of (labels, probabilities) folds, and a one-sided p against 0.5.

    Folds are scored apart, since pooling them pulls a useless model below chance. The variance
    under permutation is doubled: each pair of folds meets twice, as teacher and as test.
    """
    random = np.random.default_rng(0)
    observed, variances = [], []
    for labels, probabilities in folds:
        if len(set(labels)) > 1:
            orders = random.random((200, len(labels))).argsort(1)
            observed.append(macro_auc(labels, probabilities))
            variances.append(macro_auc(labels, probabilities[orders]).var())
    if not any(variances):
        return 0.5, 1.0
    auc, error = float(np.mean(observed)), np.sqrt(2 * sum(variances)) / len(variances)
    return auc, float(ndtr((0.5 - auc) / error))
