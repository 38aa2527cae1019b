"""A study's held-out predictions, calibrated for each pattern and assessed fold by fold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.fusion.settings import FUSION, FusionSettings
from alzfuse.uncertainty.calibration import Assessment, Calibration, spread
from alzfuse.uncertainty.patterns import ByBranch, Pattern, all_patterns, pattern_for
from alzfuse.uncertainty.quality import quality
from alzfuse.uncertainty.settings import UncertaintySettings


@dataclass(frozen=True)
class HeldOut:
    """The branches' predictions as they were, and with sources withheld from everyone.

    The keys of `withheld` are those sources. `has` marks who has each source, a row per person.
    """

    branches: OutOfFold
    withheld: Mapping[tuple[str, ...], OutOfFold]
    has: pd.DataFrame
    requirements: ByBranch
    fusion: FusionSettings

    @property
    def weights(self) -> Mapping[str, float]:
        """The fixed fusion's weight of each branch."""
        return self.fusion.weights(self.branches.models)

    def patterns(self) -> list[Pattern]:
        """List the patterns of available data for which some branch can run."""
        return all_patterns(self.requirements, self.weights)

    def own_patterns(self) -> np.ndarray:
        """Name each person's pattern. It is empty where no branch can run."""

        @cache
        def name(*row: bool) -> str:
            has = self.has.columns[list(row)]
            pattern = pattern_for(list(has), self.requirements, self.weights)
            return pattern.name if pattern else ""

        return np.array([name(*row) for row in self.has.itertuples(index=False)])

    def fused(self, pattern: Pattern) -> tuple[OutOfFold, np.ndarray]:
        """Fuse the branches under a pattern, and mark the people who have what it uses."""
        tables = {
            name: self.withheld[lacking] if lacking else self.branches
            for name in pattern.weights
            for lacking in [self.requirements[name].lacking(pattern.uses)]
        }
        branches = replace(
            self.branches,
            probabilities={name: each.probabilities[name] for name, each in tables.items()},
            decisions={name: each.decisions[name] for name, each in tables.items()},
        )
        fused = pattern.fuse(branches, self.fusion.soft_decision)
        # People whom no branch scores get even odds. They are masked out, but NaN would spread.
        fusion = branches.with_models({FUSION: np.nan_to_num(fused, nan=1 / fused.shape[-1])})
        return fusion, self.has[list(pattern.uses)].all(axis=1).to_numpy()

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
    """Assess everyone under their own pattern. Return that table, and aggregate figures.

    Whoever no branch can score is left out of both.
    """
    branches = held_out.branches
    classes, repeats, ordered = branches.classes, branches.repeats, branches.ordered
    labels, mmse, own = (
        np.tile(each, repeats) for each in (branches.labels, mmse, held_out.own_patterns())
    )

    def figures(assessed: Assessment, rows: np.ndarray) -> dict[str, Any]:
        return quality(assessed, labels[rows], classes, mmse[rows], repeats, ordered)

    parts, by_pattern = [], {}
    for pattern in held_out.patterns():
        fusion, people = held_out.fused(pattern)
        assessed, rows = cross_assess(fusion, people, settings), np.tile(people, repeats)
        parts.append((np.flatnonzero(own == pattern.name), assessed.take(own == pattern.name)))
        if rows.any():
            found = figures(assessed.take(rows), rows)
            by_pattern[pattern.name] = {"weights": pattern.weights, **found}
    assessed = Assessment.join(parts)
    splits = branches.splits.assign(uses=own)[own != ""].reset_index(drop=True)
    table = pd.concat([splits, assessed.table(classes, ordered)], axis=1)
    if ordered:
        table["severity_sd"] = np.tile(spread(assessed.severity.reshape(repeats, -1)), repeats)
    return table, {
        "settings": settings.model_dump(),
        "overall": figures(assessed, own != ""),
        "patterns": by_pattern,
    }
