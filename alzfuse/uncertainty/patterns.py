"""Which branches run for a person who lacks some of the study's data, and with what weights."""

from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np

from alzfuse.core.settings import Settings
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.fusion.fixed import branch_scores, combine
from alzfuse.fusion.settings import SoftDecision

SOURCES = {"t1": "T1", "pet": "PET", "plasma": "plasma", "table": "table measures"}
Reads = Mapping[str, Collection[str]]


class Pattern(Settings):
    """A combination of available data, and the weights of the branches that can run on it.

    `uses` are the sources that reach a branch; age and sex are always there.
    """

    uses: tuple[str, ...]
    weights: dict[str, float]

    @property
    def name(self) -> str:
        """The sources in words, as in `T1 + plasma`."""
        return " + ".join(SOURCES[source] for source in self.uses) or "age and sex"

    def fuse(self, branches: OutOfFold, soft: SoftDecision) -> np.ndarray:
        """Fuse the pattern's branches into (repeats, n, classes) probabilities."""
        running = branches.take(list(self.weights), np.ones(len(branches.people), bool))
        return combine(branch_scores(running, soft), np.array(list(self.weights.values())))


def needs(reads: Collection[str]) -> set[str]:
    """Find the sources without which a branch that `reads` these cannot run.

    Branches learn to do without plasma, but not the rest. PET is aligned through the T1.
    """
    return {*reads, *["t1"] * ("pet" in reads)} - {"plasma"}


def pattern_for(has: Collection[str], reads: Reads, weights: Mapping[str, float]) -> Pattern | None:
    """Find the pattern for someone who `has` these sources, or None if no branch can run.

    The branches that can run share the others' weight in proportion.
    """
    running = {name: w for name, w in weights.items() if w and needs(reads[name]) <= set(has)}
    if not running:
        return None
    read = {source for name in running for source in (*reads[name], *needs(reads[name]))}
    total = sum(running.values())
    return Pattern.model_validate(
        {
            "uses": [source for source in SOURCES if source in read and source in has],
            "weights": {name: round(weight / total, 12) for name, weight in running.items()},
        }
    )


def all_patterns(reads: Reads, weights: Mapping[str, float]) -> list[Pattern]:
    """List each distinct pattern, the most complete first."""
    subsets = (has for size in range(len(SOURCES), -1, -1) for has in combinations(SOURCES, size))
    found = (pattern_for(has, reads, weights) for has in subsets)
    patterns = {pattern.name: pattern for pattern in found if pattern}
    return sorted(patterns.values(), key=lambda pattern: -len(pattern.uses))
