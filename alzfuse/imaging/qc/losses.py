"""How many people of each class lost a visit to QC, and whether chance explains the difference."""

from collections.abc import Collection
from dataclasses import dataclass

from alzfuse.cohort.cohort import Cohort

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Losses:
    """The number of people in each class, and of those who lost a visit to QC.

    People are counted and not visits, since one person's visits fail together.
    """

    lost: dict[str, int]
    people: dict[str, int]

    @classmethod
    def of(cls, cohort: Cohort, failed: Collection[str]) -> "Losses":
        """Count a cohort's losses, given the names of the `failed` visits."""
        visits = cohort.visits.assign(lost=cohort.visits["visit"].isin(failed))
        classes = visits.groupby(["label", "subject"])["lost"].any().groupby("label")
        lost, people = classes.sum(), classes.size()
        names = [name for name in cohort.description.classes if name in people]
        return cls({n: int(lost[n]) for n in names}, {n: int(people[n]) for n in names})

    def __str__(self) -> str:
        return ", ".join(
            f"{name} {self.lost[name]} of {count} ({self.lost[name] / count:.0%})"
            for name, count in self.people.items()
        )

    @property
    def warning(self) -> str | None:
        """A warning if any class lost more or fewer people than chance explains, or else None."""
        if not any(self.lost.values()) or min(map(self._p_value, self.people)) >= SIGNIFICANCE:
            return None
        return (
            f"QC's losses differ by class. People who lost a visit: {self}. Those who remain may "
            "not be typical of their class: look at the excluded scans, and report these counts."
        )

    def _p_value(self, name: str) -> float:
        """Fisher's exact test of one class against the rest."""
        from scipy.stats import fisher_exact

        lost, kept = self.lost[name], self.people[name] - self.lost[name]
        others_lost = sum(self.lost.values()) - lost
        others_kept = sum(self.people.values()) - self.people[name] - others_lost
        return float(fisher_exact([[lost, kept], [others_lost, others_kept]]).pvalue)
