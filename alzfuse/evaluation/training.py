"""How the training went: each network's curves, and the folds in which a model learned nothing."""

from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation.diagnostics import Records
from alzfuse.evaluation.out_of_fold import OutOfFold

CURVE_COLUMNS = ["model", "network", "repeat", "fold", "epoch", "loss", "score"]
DIGITS = 3  # enough for a chart, and keeps the statistics small


def training_curves(records: Records) -> list[dict[str, Any]]:
    """Collect each epoch's training loss and validation score, by fold and network."""
    return [
        {"repeat": record["repeat"], "fold": record["fold"], "network": network}
        | {"best_epoch": history["best_epoch"]}
        | {key: np.round(history[key], DIGITS) for key in ("losses", "scores")}
        for record in records
        for network, history in enumerate(record.get("histories", ()), 1)
    ]


def one_class_folds(aligned: OutOfFold, model: str) -> list[dict[str, Any]]:
    """Find the folds in which people of several classes were all given the same one."""
    found = []
    for repeat, folds in enumerate(aligned.folds):
        for fold in np.unique(folds):
            called = set(aligned.decisions[model][repeat, folds == fold])
            if len(called) == 1 < len(set(aligned.labels[folds == fold])):
                split = {"repeat": repeat, "fold": fold}
                found.append(split | {"called": aligned.classes[called.pop()]})
    return found


def curve_table(curves: dict[str, list[dict[str, Any]]]) -> pd.DataFrame:
    """Tabulate training curves, with a row per model, fold, network and epoch."""
    rows = [
        (model, each["network"], each["repeat"], each["fold"], epoch, *values)
        for model, found in curves.items()
        for each in found
        for epoch, values in enumerate(zip(each["losses"], each["scores"], strict=True), 1)
    ]
    return pd.DataFrame(rows, columns=CURVE_COLUMNS)
