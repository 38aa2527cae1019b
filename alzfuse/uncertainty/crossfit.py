"""A study's held-out predictions, calibrated for each pattern and assessed fold by fold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.fusion.settings import FUSION, FusionSettings
from alzfuse.uncertainty.calibration import Assessment, Calibration, spread
from alzfuse.uncertainty.patterns import Pattern, Reads, all_patterns, pattern_for
from alzfuse.uncertainty.quality import quality
from alzfuse.uncertainty.settings import UncertaintySettings


@dataclass(frozen=True)
class HeldOut:
    """The branches' predictions as they were, and with everyone's plasma masked."""

    branches: OutOfFold
    no_plasma: OutOfFold
    has_plasma: np.ndarray
    reads: Reads
    fusion: FusionSettings

    @property
    def weights(self) -> Mapping[str, float]:
        """The fixed fusion's weight of each branch."""
        return self.fusion.weights(self.branches.models)

    def patterns(self) -> list[Pattern]:
        """List the patterns of available data for which some branch can run."""
        return all_patterns(self.reads, self.weights)

    def fused(self, pattern: Pattern) -> tuple[OutOfFold, np.ndarray]:
        """Fuse the branches under a pattern, and mark the people who can calibrate it."""
        with_plasma = "plasma" in pattern.uses
        branches = self.branches if with_plasma else self.no_plasma
        fusion = branches.with_models({FUSION: pattern.fuse(branches, self.fusion.soft_decision)})
        return fusion, self.has_plasma | (not with_plasma)

    def calibration(self, pattern: Pattern) -> Calibration:
        """Fit a pattern's calibration on all folds."""
        return Calibration.fit(*self.fused(pattern))


def cross_assess(
    fusion: OutOfFold, people: np.ndarray, settings: UncertaintySettings
) -> Assessment:
    """Assess each fold with a calibration fitted on the other folds.

    The result has a row per row of `fusion.splits`. Only those in the mask `people` calibrate.
    """
    parts = []
    for repeat, folds in enumerate(fusion.folds):
        for fold in np.unique(folds):
            held = folds == fold
            calibration = Calibration.fit(fusion, people & ~held)
            assessed = calibration.assess(fusion.probabilities[FUSION][[repeat]][:, held], settings)
            parts.append((repeat * len(folds) + np.flatnonzero(held), assessed))
    return Assessment.join(parts)


def assess_study(
    held_out: HeldOut, settings: UncertaintySettings, mmse: np.ndarray
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Assess everyone under their own pattern. Return that table, and aggregate figures."""
    branches = held_out.branches
    classes, repeats = branches.classes, branches.repeats
    labels, mmse = np.tile(branches.labels, repeats), np.tile(mmse, repeats)
    patterns = held_out.patterns()
    lacking = pattern_for(set(patterns[0].uses) - {"plasma"}, held_out.reads, held_out.weights)
    assert lacking is not None  # no branch needs plasma
    own = np.tile(np.where(held_out.has_plasma, patterns[0].name, lacking.name), repeats)

    parts, by_pattern = [], {}
    for pattern in patterns:
        fusion, people = held_out.fused(pattern)
        assessed, rows = cross_assess(fusion, people, settings), np.tile(people, repeats)
        parts.append((np.flatnonzero(own == pattern.name), assessed.take(own == pattern.name)))
        if rows.any():
            figures = quality(assessed.take(rows), labels[rows], classes, mmse[rows], repeats)
            by_pattern[pattern.name] = {"weights": pattern.weights, **figures}
    assessed = Assessment.join(parts)
    table = pd.concat([branches.splits.assign(uses=own), assessed.table(classes)], axis=1)
    table["severity_sd"] = np.tile(spread(assessed.severity.reshape(repeats, -1)), repeats)
    return table, {
        "settings": settings.model_dump(),
        "overall": quality(assessed, labels, classes, mmse, repeats),
        "patterns": by_pattern,
    }
