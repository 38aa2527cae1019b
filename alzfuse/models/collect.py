"""Finished fits as prediction tables and diagnostics. Only here do held-out labels join them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.cohort.sources import is_scan
from alzfuse.core.files import read_json
from alzfuse.evaluation.predictions import empty_table, prediction_table
from alzfuse.models.crossval import Fit
from alzfuse.models.fit import DIAGNOSTICS_FILE, HELD_OUT_FILE, NO_PLASMA_FILE


def collect_predictions(
    fits: Sequence[Fit], labels: pd.Series, classes: Sequence[str]
) -> pd.DataFrame:
    """The prediction table of these fits. Each person gets the fullest fit that can score them."""
    by_fold: dict[tuple[str, int, int], list[Fit]] = {}
    for fit in sorted(fits, key=lambda fit: len(fit.without)):
        by_fold.setdefault((fit.name, fit.repeat, fit.fold), []).append(fit)
    tables = [_table(each, HELD_OUT_FILE, labels, classes) for each in by_fold.values()]
    return pd.concat(tables, ignore_index=True) if tables else empty_table(classes)


def collect_withheld(
    fits: Sequence[Fit], labels: pd.Series, classes: Sequence[str]
) -> pd.DataFrame:
    """What everyone gets with sources withheld, which the column `without` names."""
    tables = [
        _table(
            [fit], NO_PLASMA_FILE if "plasma" in case else HELD_OUT_FILE, labels, classes
        ).assign(without=" ".join(case))
        for fit in fits
        for case in fit.requirements.cases()
        if case and tuple(filter(is_scan, case)) == fit.without
    ]
    return (
        pd.concat(tables, ignore_index=True) if tables else empty_table(classes).assign(without="")
    )


def _table(
    fits: Sequence[Fit], file: str, labels: pd.Series, classes: Sequence[str]
) -> pd.DataFrame:
    """One model on one fold. The first of `fits` that scores a person counts."""
    first, subjects = fits[0], pd.Index(fits[0].held_out)
    probabilities = np.full((len(subjects), len(classes)), np.nan)
    decisions = np.full(len(subjects), -1)
    for result in (read_json(fit.folder / file) for fit in reversed(fits)):
        if len(rows := subjects.get_indexer(result["subject"])):
            probabilities[rows], decisions[rows] = result["probabilities"], result["decisions"]
    splits = pd.DataFrame({"repeat": first.repeat, "fold": first.fold, "subject": subjects})
    splits["label"] = splits["subject"].map(labels)
    return prediction_table(first.name, splits, classes, probabilities, decisions)


def collect_diagnostics(fits: Sequence[Fit]) -> dict[str, list[dict[str, Any]]]:
    """By model, a record per fold: what its fullest `fit` returned, and any held-out `scores`."""
    records: dict[str, list[dict[str, Any]]] = {}
    for fit in (fit for fit in fits if not fit.without):
        record = {"repeat": fit.repeat, "fold": fit.fold}
        record |= read_json(fit.folder / DIAGNOSTICS_FILE) | fit.requirements.model_dump()
        result = read_json(fit.folder / HELD_OUT_FILE)
        scores = {"scores": {"subject": result["subject"], **result["scores"]}}
        records.setdefault(fit.name, []).append({**record, **(scores if result["scores"] else {})})
    return records
