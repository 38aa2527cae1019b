"""The learned fusions, and the equal-weight ones beside them, on every outer fold."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, get_args

import numpy as np

from alzfuse.fusion.fixed import branch_scores
from alzfuse.fusion.meta import Calibration, MetaLearner, calibrate
from alzfuse.fusion.nested import Candidate, choose
from alzfuse.fusion.settings import META, META_MCI, SUPERLEARNER, SoftDecision, StackSettings
from alzfuse.fusion.superlearner import Superlearner
from alzfuse.scores.aligned import Aligned

Records = dict[str, list[dict[str, Any]]]


def stack(
    branches: Aligned, soft: SoftDecision, settings: StackSettings
) -> tuple[Aligned, Records]:
    """Out-of-fold predictions, and by model what each fold chose."""
    scores, labels = branch_scores(branches, soft), branches.labels
    grids = candidate_grids(branches.models, settings)
    predicted: dict[str, np.ndarray] = {}
    records: Records = {}
    for repeat, folds in enumerate(branches.folds):
        for fold in np.unique(folds):
            test = folds == fold
            training = scores[repeat, ~test], labels[~test], folds[~test]
            results, choices = learn_fusions(grids, *training, scores[repeat, test])
            for name, probabilities in results.items():
                predicted.setdefault(name, np.empty_like(scores[:, :, 0]))
                predicted[name][repeat, test] = probabilities
            for name, choice in choices.items():
                records.setdefault(name, []).append({"repeat": repeat, "fold": int(fold), **choice})
    return branches.with_models(predicted | equal_weights(scores, branches.models)), records


def candidate_grids(branches: Sequence[str], settings: StackSettings) -> dict[str, list[Candidate]]:
    """Simpler candidates come first, and so win ties."""

    def convex(anchor: Sequence[float], penalties: Sequence[float]) -> list[Candidate]:
        grid = product((False, True), sorted(penalties, reverse=True))
        return [Superlearner(classwise, penalty, tuple(anchor)) for classwise, penalty in grid]

    grids = {}
    for name, anchor in settings.anchors.items():
        model = SUPERLEARNER if name == settings.primary_anchor else f"{SUPERLEARNER}_{name}"
        grids[model] = convex([anchor.weight(branch) for branch in branches], settings.lambdas)
    grids[f"{SUPERLEARNER}_unanchored"] = convex([1] * len(branches), [0])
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
    for method in get_args(Calibration):
        validation = choices[META].validation
        results[f"{META}_{method}"] = calibrate(method, validation, labels, results[META])
    return results, {name: choice.describe() for name, choice in choices.items()}


def equal_weights(scores: np.ndarray, branches: Sequence[str]) -> dict[str, np.ndarray]:
    """The plain mean of the branches, and that mean without each in turn."""
    without = {
        f"equal_without_{name}": np.delete(scores, index, axis=-2).mean(-2)
        for index, name in enumerate(branches)
    }
    return {"equal": scores.mean(-2), **without}
