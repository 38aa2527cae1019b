"""Tables from the records that models keep per fold (fusion paper, Tables 12 and 14)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation import metrics
from alzfuse.evaluation.metrics import Ranking
from alzfuse.evaluation.panel import everyone

Records = Sequence[Mapping[str, Any]]
STAGE_INPUTS = ("pet", "plasma", "average", "meta")


def region_frequency(records: Records) -> list[dict[str, Any]]:
    """Count the folds in which any feature of each region was selected (Table 12)."""
    counts: Counter[tuple[str, str]] = Counter()
    for record in records:
        parts = (name.split(".") for name in record.get("selected_features", ()))
        counts.update({(part[0], part[1]) for part in parts if len(part) == 3})
    return [
        {"modality": modality, "region": region, "folds": folds, "of": len(records)}
        for (modality, region), folds in sorted(counts.items(), key=lambda row: (-row[1], row[0]))
    ]


def stagewise(records: Records, labels: pd.Series) -> list[dict[str, Any]]:
    """Score each stage and source of the hierarchical model, as means over folds (Table 14).

    `labels` are class numbers, indexed by subject.

    Stage 1 sets everyone past the first class against it, and stage 2 the last class against the
    rest. Each source is cut where the two sides weigh the same, so that they can be compared: at
    0.5, or for the unweighted meta-model at the positive share of the people that it learned from.
    """
    rows = []
    for stage, source in product((1, 2), STAGE_INPUTS):
        key = f"stage{stage}_{source}"
        folds = [
            _binary_scores(
                labels[scores["subject"]].to_numpy() >= stage,
                np.array(scores[key]),
                record["meta_priors"][stage - 1] if source == "meta" else 0.5,
            )
            for record in records
            if key in (scores := record.get("scores", {}))
        ]
        if folds:
            rows.append({"stage": stage, "source": source, **pd.DataFrame(folds).mean()})
    return rows


def _binary_scores(positive: np.ndarray, scores: np.ndarray, cut: float) -> dict[str, float]:
    matrix = metrics.confusion(positive.astype(int), (scores >= cut).astype(int), 2)
    return {
        "accuracy": float(metrics.accuracy(matrix)),
        "balanced_accuracy": float(metrics.balanced_accuracy(matrix)),
        "f1": metrics.f1(matrix)[1],
        "recall": metrics.recall(matrix)[1],
        "auc": Ranking(positive, scores, everyone(len(scores))).auc()[0],
    }
