"""Whether the learned fusions are nested, and if not, how much they gain from that."""

from pathlib import Path

import pandas as pd

from alzfuse.audit.checks import Check, Refit, leak_check
from alzfuse.cohort.folds import HELD_OUT
from alzfuse.core.cache import Task
from alzfuse.core.files import read_csv, write_csv
from alzfuse.evaluation.out_of_fold import OutOfFold, align, by_model
from alzfuse.evaluation.predictions import OUTER_FOLD
from alzfuse.evaluation.scoring import score_on
from alzfuse.fusion.settings import LEARNED, SoftDecision, StackSettings
from alzfuse.fusion.stack import stack
from alzfuse.models.contract import Dataset
from alzfuse.models.nesting import nested_folds, with_outer_folds

TITLE = "Learned fusions against full nesting"
SCORES_FILE = "scores.csv"


def nested_apart(nested: pd.DataFrame, folds: pd.DataFrame) -> Check:
    """Check that the `nested` predictions of each fold omit the people whom it holds out."""
    held_out = folds[folds["inner"] == HELD_OUT].rename(columns={"fold": OUTER_FOLD})
    both = nested.merge(held_out, on=["repeat", OUTER_FOLD, "subject"])
    return leak_check(
        TITLE,
        [
            f"{each} trains the fusions of a fold that tests them"
            for each in both["subject"].unique()
        ],
        "Rebuild the nested scores and all that follows with `dvc repro`.",
        "They are fully nested: each fold's fusions learn from its training people alone.",
    )


def fusion_optimism(
    refit: Refit,
    people: Dataset,
    labels: pd.Series,
    folds: pd.DataFrame,
    soft: SoftDecision,
    settings: StackSettings,
) -> Check:
    """Measure what the learned fusions gain from not being nested, on the first repeat."""
    folds = folds[folds["repeat"] == folds["repeat"].min()]
    inner = nested_folds(folds, labels, people)
    if inner.empty:
        return Check(TITLE, "skip", ["A class is too small to be split once more."])
    by_fold, by_inner_fold = refit([(labels, folds), (labels, inner)])
    branches = align(dict(by_model(by_fold)), people.ordered)
    nested = with_outer_folds(by_inner_fold, inner)
    tasks = [Task(_score_fusions, branches, soft, settings, each) for each in (None, nested)]
    reported, fully_nested = (
        read_csv(entry / SCORES_FILE, text=("model",)).set_index("model")
        for entry in people.cache.map(tasks, "learned fusions")
    )
    lines = [f"From {', '.join(branches.models)}; as reported, minus fully nested:"]
    for name, auc, f1 in (reported - fully_nested).itertuples():
        lines.append(f"{name}: AUC {auc:+.3f}, macro-F1 {f1:+.3f}")
    return Check(TITLE, "info", [*lines, "One split's differences are noisy, and can be negative."])


def _score_fusions(
    folder: Path,
    branches: OutOfFold,
    soft: SoftDecision,
    settings: StackSettings,
    nested: pd.DataFrame | None,
) -> None:
    fusions, metrics = stack(branches, soft, settings, nested)[0], ("auc", "macro_f1")
    rows = [
        (name, *(score_on(fusions, name, fusions.scored_by(name), each) for each in metrics))
        for name in LEARNED
        if name in fusions.models
    ]
    write_csv(folder / SCORES_FILE, pd.DataFrame(rows, columns=["model", *metrics]))
