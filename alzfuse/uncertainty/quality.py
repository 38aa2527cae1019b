"""How well assessments hold for labelled people: in a study's folds, or in a new cohort."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation import metrics
from alzfuse.evaluation.panel import (
    calibration_error,
    ece_if_calibrated,
    everyone,
    log_loss,
    mean_of_defined,
)
from alzfuse.uncertainty.calibration import CURVE_RECALLS, Assessment
from alzfuse.uncertainty.operating import SOUGHT
from alzfuse.uncertainty.settings import has_operating_point

# A class's mean severity is withheld where it would say too much of one person.
MIN_FOR_A_MEAN = 3


def quality(
    assessed: Assessment,
    labels: np.ndarray,
    classes: Sequence[str],
    mmse: np.ndarray,
    repeats: int = 1,
    ordered: bool = True,
) -> dict[str, Any]:
    """Measure accuracy, calibration, coverage and severity, as means over repeats.

    The rows hold the same people, repeat after repeat. `mmse` may be NaN.
    """
    by_repeat = [
        _figures(assessed.take(rows), labels[rows], mmse[rows])
        for rows in np.arange(len(labels)).reshape(repeats, -1)
    ]
    means = {
        name: mean_of_defined(np.array([figures[name] for figures in by_repeat]), axis=0)
        for name in by_repeat[0]
    }
    people = np.bincount(labels, minlength=len(classes)) // repeats
    means["severity"][people < MIN_FOR_A_MEAN] = np.nan
    plain = {name: np.ma.masked_invalid(v.round(6)).tolist() for name, v in means.items()}
    curve = zip(CURVE_RECALLS, plain.pop("curve_recall"), plain.pop("curve_accuracy"), strict=True)
    points = [dict(zip(("wanted", "recall", "accuracy"), row, strict=True)) for row in curve]
    found = {
        "people": dict(zip(classes, people.tolist(), strict=True)),
        **plain,
        **{
            name: dict(zip(classes, plain[name], strict=True))
            for name in ("recall", "coverage", "severity")
        },
        "curve": points * has_operating_point(len(classes), ordered),
    }
    return {k: v for k, v in found.items() if ordered or not k.startswith(("severity", "stage"))}


def _figures(assessed: Assessment, labels: np.ndarray, mmse: np.ndarray) -> dict[str, Any]:
    once, sizes = everyone(len(labels)), assessed.sets.sum(1)
    class_count = assessed.fused.shape[1]
    member = np.where(np.eye(class_count)[labels], 1, np.nan)
    matrix = metrics.confusion(labels, assessed.decisions, class_count)
    return {
        "accuracy": metrics.accuracy(matrix),
        "macro_f1": metrics.macro_f1(matrix),
        "auc": metrics.macro_auc(labels, assessed.fused),
        "recall": mean_of_defined(member.T * (assessed.decisions == labels)),
        "log_loss": log_loss(labels, assessed.fused, once)[0],
        "calibrated_log_loss": log_loss(labels, assessed.calibrated, once)[0],
        "ece": calibration_error(labels, assessed.fused, once)[0],
        "calibrated_ece": calibration_error(labels, assessed.calibrated, once)[0],
        "ece_if_calibrated": ece_if_calibrated(assessed.calibrated)[0],
        "coverage": mean_of_defined((member * assessed.sets).T),
        "set_size": sizes.mean(),
        "single_class_sets": (sizes == 1).mean(),
        "severity": mean_of_defined(member.T * assessed.severity),
        "severity_rmse": np.sqrt(np.square(assessed.severity - labels).mean()),
        "stage_sd": labels.std(),
        "severity_against_stage": rank_correlation(assessed.severity, labels),
        "severity_against_mmse": rank_correlation(assessed.severity, mmse),
        "curve_recall": mean_of_defined(member[:, SOUGHT] * (assessed.curve.T == SOUGHT)),
        "curve_accuracy": (labels == assessed.curve.T).mean(1),
    }


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Compute Spearman's correlation, over the people who have both values."""
    return pd.DataFrame(np.c_[first, second]).corr("spearman", min_periods=3).iloc[0, 1]
