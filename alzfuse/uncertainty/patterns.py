"""Which branches run for a person who lacks some of the study's data, and with what weights."""

from collections.abc import Collection, Mapping

import numpy as np

from alzfuse.cohort.sources import Requirements, subsets, title, with_t1
from alzfuse.core.settings import Settings
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.fusion.fixed import branch_scores, combine
from alzfuse.fusion.settings import SoftDecision

ByBranch = Mapping[str, Requirements]


class Pattern(Settings):
    """A combination of available data, and the weights of the branches that can run on it.

    `uses` are the sources that reach a branch; age and sex are always there.
    """

    uses: tuple[str, ...]
    weights: dict[str, float]

    @property
    def name(self) -> str:
        """The sources in words, as in `T1 + plasma`."""
        return " + ".join(map(title, self.uses)) or "age and sex"

    def fuse(self, branches: OutOfFold, soft: SoftDecision) -> np.ndarray:
        """Fuse the pattern's branches into (repeats, n, classes) probabilities."""
        running = branches.take(list(self.weights), np.ones(len(branches.people), bool))
        return combine(branch_scores(running, soft), np.array(list(self.weights.values())))


def pattern_for(
    has: Collection[str], branches: ByBranch, weights: Mapping[str, float]
) -> Pattern | None:
    """Find the pattern for someone who `has` these sources, or None if no branch can run.

    The branches that can run share the others' weight in proportion.
    """
    running = {
        name: set(branches[name].reads) - set(lacking)
        for name, weight in weights.items()
        if weight and (lacking := branches[name].lacking(has)) is not None
    }
    if not running:
        return None
    total = sum(weights[name] for name in running)
    return Pattern(
        uses=with_t1(set().union(*running.values())),
        weights={name: round(weights[name] / total, 12) for name in running},
    )


def all_patterns(branches: ByBranch, weights: Mapping[str, float]) -> list[Pattern]:
    """List each distinct pattern, the most complete first."""
    sources = with_t1({source for each in branches.values() for source in each.reads})
    found = (pattern_for(has, branches, weights) for has in subsets(sources))
    patterns = {pattern.name: pattern for pattern in found if pattern}
    return sorted(patterns.values(), key=lambda pattern: -len(pattern.uses))
