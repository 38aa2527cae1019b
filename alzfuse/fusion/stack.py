"""The learned fusions, and the equal-weight ones beside them, on every outer fold."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation.out_of_fold import OutOfFold, align
from alzfuse.evaluation.panel import mean_of_defined
from alzfuse.evaluation.predictions import OUTER_FOLD
from alzfuse.fusion.fixed import branch_scores
from alzfuse.fusion.meta import MetaLearner, calibrate
from alzfuse.fusion.nested import Candidate, choose
from alzfuse.fusion.settings import (
    CALIBRATED,
    EQUAL,
    META,
    UNANCHORED,
    SoftDecision,
    StackSettings,
    anchor_weights,
    equal_without,
)
from alzfuse.fusion.superlearner import Superlearner
from alzfuse.papers.selection import uses_paper_score

Records = dict[str, list[dict[str, Any]]]


def stack(
    branches: OutOfFold,
    soft: SoftDecision,
    settings: StackSettings,
    nested: pd.DataFrame | None = None,
) -> tuple[OutOfFold, Records]:
    """Return the fusions' out-of-fold predictions, and what each learned one chose per fold.

    Each fold's fusions train on its rows of the `nested` predictions. Without those they train on
    the other folds' scores, whose branches had been fitted on this fold's held-out people.
    """
    scores = branch_scores(branches, soft)
    target = len(branches.classes), branches.ordered
    grids = candidate_grids(branches.models, settings, *target)
    as_paper, answered = uses_paper_score(settings.select, *target), _any_answer(scores[0])
    predicted: dict[str, np.ndarray] = {}
    records: Records = {}
    for repeat, folds in enumerate(branches.folds):
        for fold in np.unique(folds):
            test = (folds == fold) & answered
            if nested is None:
                rest = folds != fold
                training = scores[repeat, rest], branches.labels[rest], folds[rest]
            else:
                inner = _inner_predictions(nested, repeat, fold, branches.models)
                training = branch_scores(inner, soft)[0], inner.labels, inner.folds[0]
            if not test.any():
                continue
            known, labels, inner_folds = (each[_any_answer(training[0])] for each in training)
            held_out = scores[repeat, test]
            results, choices = learn_fusions(grids, known, labels, inner_folds, held_out, as_paper)
            record = {"repeat": repeat, "fold": int(fold), "nested": nested is not None}
            for name, probabilities in results.items():
                predicted.setdefault(name, np.full_like(scores[:, :, 0], np.nan))
                predicted[name][repeat, test] = probabilities
                records.setdefault(name, []).append(record | choices.get(name, {}))
    return branches.with_models(predicted | equal_weights(scores, branches.models)), records


def _any_answer(scores: np.ndarray) -> np.ndarray:
    return ~np.isnan(scores).all((-2, -1))


def _inner_predictions(
    nested: pd.DataFrame, repeat: int, fold: int, models: Sequence[str]
) -> OutOfFold:
    rows = nested[(nested["repeat"] == repeat) & (nested[OUTER_FOLD] == fold)]
    return align({name: rows[rows["model"] == name] for name in models})


def candidate_grids(
    branches: Sequence[str], settings: StackSettings, class_count: int, ordered: bool
) -> dict[str, list[Candidate]]:
    """List each learned fusion's candidates. Simpler ones come first, and so win ties."""

    def convex(anchor: Sequence[float], penalties: Sequence[float]) -> list[Candidate]:
        grid = product((False, True), sorted(penalties, reverse=True))
        return [Superlearner(classwise, penalty, tuple(anchor)) for classwise, penalty in grid]

    grids = {}
    for name, anchor in settings.anchors.items():
        shares = anchor_weights(anchor, branches)
        grids[settings.superlearner(name)] = convex(shares, settings.lambdas)
    grids[UNANCHORED] = convex([1] * len(branches), [0])
    for name, weights in settings.meta_weights(class_count, ordered).items():
        grids[name] = [MetaLearner(*each) for each in product(sorted(settings.meta_c), weights)]
    return grids


def learn_fusions(
    grids: Mapping[str, Sequence[Candidate]],
    scores: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    held_out: np.ndarray,
    as_paper: bool,
) -> tuple[dict[str, np.ndarray], dict[str, dict[str, Any]]]:
    """Fit each fusion on `scores`. Return its probabilities for `held_out`, and its choices."""
    choices = {name: choose(grid, scores, labels, folds, as_paper) for name, grid in grids.items()}
    results = {name: choice.fitted.predict(held_out) for name, choice in choices.items()}
    for name, method in CALIBRATED.items():
        results[name] = calibrate(method, choices[META].validation, labels, results[META])
    return results, {name: choice.describe() for name, choice in choices.items()}


def equal_weights(scores: np.ndarray, branches: Sequence[str]) -> dict[str, np.ndarray]:
    """The plain mean of the branches, and that mean without each in turn."""
    without = {
        equal_without(name): mean_of_defined(np.delete(scores, index, axis=-2), -2)
        for index, name in enumerate(branches)
    }
    return {EQUAL: mean_of_defined(scores, -2), **without}
