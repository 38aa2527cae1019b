"""What is learned from held-out predictions, and what it then says of other people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from alzfuse.core.settings import Settings
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.fusion.settings import FUSION
from alzfuse.uncertainty.conformal import FoldScores, coarsen, p_values, prediction_sets, set_name
from alzfuse.uncertainty.operating import SOUGHT, decide, margin
from alzfuse.uncertainty.scaling import fit_scaling, scale
from alzfuse.uncertainty.settings import UncertaintySettings

CURVE_RECALLS = tuple(step / 20 for step in range(1, 21))


@dataclass(frozen=True)
class Assessment:
    """People's fused and calibrated probabilities, conformal sets, decisions and severity.

    People lie along the first axis. `curve` holds their decision at each of `CURVE_RECALLS`.
    """

    fused: np.ndarray
    calibrated: np.ndarray
    p_values: np.ndarray
    sets: np.ndarray
    decisions: np.ndarray
    severity: np.ndarray
    spread: np.ndarray
    curve: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[tuple[np.ndarray, "Assessment"]]) -> "Assessment":
        """Join (row numbers, assessment) parts into one, in the order of those numbers."""
        order = np.argsort(np.concatenate([rows for rows, _ in parts]))
        fields = zip(*(vars(part).values() for _, part in parts), strict=True)
        return cls(*map(np.concatenate, fields)).take(order)

    def take(self, rows: np.ndarray) -> "Assessment":
        """Select people, by a mask or by row numbers."""
        return Assessment(*(values[rows] for values in vars(self).values()))

    @staticmethod
    def columns(classes: Sequence[str], ordered: bool = True) -> list[str]:
        """List the column names of `table`. Only ordered classes have a severity."""
        by_class = (
            f"{kind}_{name}" for kind in ("p", "calibrated", "conformal") for name in classes
        )
        return ["decision", "set", *["severity", "severity_sd"] * ordered, *by_class]

    def table(self, classes: Sequence[str], ordered: bool = True) -> pd.DataFrame:
        """Make a table with a row per person."""
        values = (
            np.array(classes)[self.decisions],
            [set_name(members, classes) for members in self.sets],
            *np.c_[self.severity, self.spread, self.fused, self.calibrated, self.p_values].T,
        )
        table = pd.DataFrame(dict(zip(self.columns(classes), values, strict=True)))
        return table[self.columns(classes, ordered)]


class Calibration(Settings):
    """What is learned from held-out predictions in order to assess other people.

    `scaling` holds the parameters of `scale`, `folds` the conformal scores, and `margins` the
    second class's sorted margins, which set the operating point.
    """

    scaling: tuple[float, ...]
    folds: tuple[FoldScores, ...] = Field(min_length=1)
    margins: tuple[float, ...]

    @classmethod
    def fit(cls, fusion: OutOfFold, people: np.ndarray) -> "Calibration":
        """Fit on the people in the mask `people`. A fold with none of them gets empty scores."""
        fused, labels = fusion.probabilities[FUSION][:, people], fusion.labels[people]
        scaling = fit_scaling(fused, labels).round(9)
        scaled, folds = scale(fused, scaling), []
        for index, repeat in enumerate(fusion.splits["repeat"].unique()):
            for fold in np.unique(fusion.folds[index]):
                held = fusion.folds[index, people] == fold
                folds.append(
                    FoldScores.of(int(repeat), int(fold), scaled[index, held], labels[held])
                )
        return cls(
            scaling=tuple(scaling),
            folds=tuple(folds),
            margins=coarsen(margin(fused[:, labels == SOUGHT]).ravel()),
        )

    def assess(self, by_model: np.ndarray, settings: UncertaintySettings) -> Assessment:
        """Assess people from (models, n, classes) fused probabilities.

        There is a model per fold, or one for them all.
        """
        fused, scaled = by_model.mean(0), scale(by_model, np.array(self.scaling))
        p = p_values(self.folds, list(np.broadcast_to(scaled, (len(self.folds), *fused.shape))))
        stages = expected_stage(scaled)
        return Assessment(
            fused,
            scaled.mean(0),
            p,
            prediction_sets(p, settings.coverage),
            decide(fused, self.margins, settings.mci_recall),
            stages.mean(0),
            spread(stages),
            np.column_stack([decide(fused, self.margins, recall) for recall in CURVE_RECALLS]),
        )


def expected_stage(probabilities: np.ndarray) -> np.ndarray:
    """Compute the severity: the expected class number, from 0 for the mildest."""
    return probabilities @ np.arange(probabilities.shape[-1])


def spread(by_model: np.ndarray) -> np.ndarray:
    """Compute the SD between models, along the first axis. With one model it is NaN."""
    return by_model.std(0, ddof=1) if len(by_model) > 1 else np.full(by_model.shape[1:], np.nan)
