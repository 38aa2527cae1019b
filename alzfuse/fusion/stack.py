"""The learned fusions, and the equal-weight ones beside them, on every outer fold."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation.out_of_fold import OutOfFold, align
from alzfuse.evaluation.predictions import OUTER_FOLD
from alzfuse.fusion.fixed import branch_scores
from alzfuse.fusion.meta import MetaLearner, calibrate
from alzfuse.fusion.nested import Candidate, choose
from alzfuse.fusion.settings import (
    CALIBRATED,
    EQUAL,
    META,
    META_MCI,
    UNANCHORED,
    SoftDecision,
    StackSettings,
    anchor_weights,
    equal_without,
)
from alzfuse.fusion.superlearner import Superlearner

Records = dict[str, list[dict[str, Any]]]


def stack(
    branches: OutOfFold,
    soft: SoftDecision,
    settings: StackSettings,
    nested: pd.DataFrame | None = None,
) -> tuple[OutOfFold, Records]:
    """Out-of-fold predictions, and by learned fusion what each fold chose.

    Each fold's fusions train on its rows of the `nested` predictions. Without those they train on
    the other folds' scores, whose branches had been fitted on this fold's held-out people.
    """
    scores = branch_scores(branches, soft)
    grids = candidate_grids(branches.models, settings)
    predicted: dict[str, np.ndarray] = {}
    records: Records = {}
    for repeat, folds in enumerate(branches.folds):
        for fold in np.unique(folds):
            test = folds == fold
            if nested is None:
                training = scores[repeat, ~test], branches.labels[~test], folds[~test]
            else:
                inner = _inside(nested, repeat, fold, branches.models)
                training = branch_scores(inner, soft)[0], inner.labels, inner.folds[0]
            results, choices = learn_fusions(grids, *training, scores[repeat, test])
            record = {"repeat": repeat, "fold": int(fold), "nested": nested is not None}
            for name, probabilities in results.items():
                predicted.setdefault(name, np.empty_like(scores[:, :, 0]))
                predicted[name][repeat, test] = probabilities
                records.setdefault(name, []).append(record | choices.get(name, {}))
    return branches.with_models(predicted | equal_weights(scores, branches.models)), records


def _inside(nested: pd.DataFrame, repeat: int, fold: int, models: Sequence[str]) -> OutOfFold:
    rows = nested[(nested["repeat"] == repeat) & (nested[OUTER_FOLD] == fold)]
    return align({name: rows[rows["model"] == name] for name in models})


def candidate_grids(branches: Sequence[str], settings: StackSettings) -> dict[str, list[Candidate]]:
    """Simpler candidates come first, and so win ties."""

    def convex(anchor: Sequence[float], penalties: Sequence[float]) -> list[Candidate]:
        grid = product((False, True), sorted(penalties, reverse=True))
        return [Superlearner(classwise, penalty, tuple(anchor)) for classwise, penalty in grid]

    grids = {}
    for name, anchor in settings.anchors.items():
        shares = anchor_weights(anchor, branches)
        grids[settings.superlearner(name)] = convex(shares, settings.lambdas)
    grids[UNANCHORED] = convex([1] * len(branches), [0])
    for name, weights in ((META, settings.class_weights), (META_MCI, settings.mci_class_weights)):
        grids[name] = [MetaLearner(*each) for each in product(sorted(settings.meta_c), weights)]
    return grids


def learn_fusions(
    grids: Mapping[str, Sequence[Candidate]],
    scores: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    held_out: np.ndarray,
) -> tuple[dict[str, np.ndarray], dict[str, dict[str, Any]]]:
    """Each fusion's probabilities for the `held_out` scores, and what it chose without them."""
    choices = {name: choose(grid, scores, labels, folds) for name, grid in grids.items()}
    results = {name: choice.fitted.predict(held_out) for name, choice in choices.items()}
    for name, method in CALIBRATED.items():
        results[name] = calibrate(method, choices[META].validation, labels, results[META])
    return results, {name: choice.describe() for name, choice in choices.items()}


def equal_weights(scores: np.ndarray, branches: Sequence[str]) -> dict[str, np.ndarray]:
    """The plain mean of the branches, and that mean without each in turn."""
    without = {
        equal_without(name): np.delete(scores, index, axis=-2).mean(-2)
        for index, name in enumerate(branches)
    }
    return {EQUAL: scores.mean(-2), **without}
