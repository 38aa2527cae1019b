"""How much the learned fusions gain from training on scores whose models saw the test fold."""

import numpy as np
import pandas as pd

from alzfuse.analysis.checks import Check, Refit
from alzfuse.analysis.scoring import weighted_scores
from alzfuse.cohort.folds import HELD_OUT, deal
from alzfuse.fusion.fixed import branch_scores
from alzfuse.fusion.nested import inner_folds
from alzfuse.fusion.settings import LEARNED, SoftDecision, StackSettings
from alzfuse.fusion.stack import candidate_grids, learn_fusions
from alzfuse.scores.aligned import Aligned, align, by_model
from alzfuse.scores.panel import everyone

TITLE = "Learned fusions against full nesting"


def fusion_optimism(
    refit: Refit,
    labels: pd.Series,
    folds: pd.DataFrame,
    soft: SoftDecision,
    settings: StackSettings,
) -> Check:
    """Stack the models of `refit` both ways, on the first repeat."""
    folds = folds[folds["repeat"] == folds["repeat"].min()]
    usual = align(dict(by_model(refit(labels, folds))))
    outer, scores = usual.folds[0], branch_scores(usual, soft)[0]
    nested_folds = {fold: _without(usual, fold, folds["inner"].max() + 1) for fold in set(outer)}
    if any(table is None for table in nested_folds.values()):
        return Check(TITLE, "skip", ["A class is too small to be split twice."])
    unseen = refit(labels, pd.concat(nested_folds.values()))
    grids = candidate_grids(usual.models, settings)
    grids = {name: grids[name] for name in LEARNED}
    predicted = {
        way: {name: np.empty((1, *scores[:, 0].shape)) for name in LEARNED}
        for way in ("usual", "nested")
    }
    for fold in nested_folds:
        test = outer == fold
        inner = align(dict(by_model(unseen[unseen["repeat"] == fold])))
        for way, training in (("usual", scores[~test]), ("nested", branch_scores(inner, soft)[0])):
            results, _ = learn_fusions(grids, training, inner.labels, inner.folds[0], scores[test])
            for name in LEARNED:
                predicted[way][name][0, test] = results[name]
    ways = [usual.with_models(each) for each in predicted.values()]
    lines = [f"From {', '.join(usual.models)}; as reported, minus fully nested:"]
    for name in LEARNED:
        first, second = (weighted_scores(way, name, everyone(len(outer))) for way in ways)
        auc, f1 = ((first[metric] - second[metric])[0] for metric in ("auc", "macro_f1"))
        lines.append(f"{name}: AUC {auc:+.3f}, macro-F1 {f1:+.3f}")
    return Check(TITLE, "info", [*lines, "One split's differences are noisy, and can be negative."])


def _without(usual: Aligned, left_out: int, hands: int) -> pd.DataFrame | None:
    """A fold table of the people outside one outer fold, with that fold's number as its repeat."""
    kept = usual.folds[0] != left_out
    people, labels = usual.people[kept], usual.labels[kept]
    splits, tables = inner_folds(usual.folds[0][kept], labels), []
    for split in np.unique(splits):
        train = splits != split
        fewest = np.bincount(labels[train], minlength=len(usual.classes)).min()
        if fewest < 2:
            return None
        inner = np.full(len(people), HELD_OUT)
        inner[train] = deal(people[["label"]][train], min(hands, fewest), np.random.default_rng(0))
        place = {"repeat": left_out, "seed": left_out, "fold": split}
        tables.append(people[["subject"]].assign(**place, inner=inner))
    return pd.concat(tables)
