"""The synthetic people: stage, age, sex, biology and visit dates."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from alzfuse.simulate.settings import SyntheticSettings

# The stage of each twelve people in turn, so that a larger cohort starts with a smaller one.
STAGES = (0, 1, 2, 0, 1, 0, 2, 1, 0, 0, 1, 2)
SITES = (901, 902, 903, 904, 905, 906)


@dataclass(frozen=True)
class Person:
    """One synthetic person.

    `stage` is the label, from 0 to 2. The biology follows it loosely, so MCI overlaps both
    neighbours.
    """

    number: int
    seed: int
    stage: int
    later_stage: int
    site: int
    female: bool
    born: str
    visits: tuple[str, ...]
    atrophy: float
    tau: float
    plasma: tuple[float, float] | None  # p-tau217 in pg/mL, and the ratio of Aβ42 to Aβ40

    @property
    def ptid(self) -> str:
        """The person's id, in ADNI's form."""
        return f"{self.site}_S_{self.number:04}"


def make_people(settings: SyntheticSettings) -> list[Person]:
    """Draw the cohort's people. A larger cohort starts with a smaller one of the same seed."""
    return [_person(number, settings) for number in range(1, settings.subjects + 1)]


def _person(number: int, settings: SyntheticSettings) -> Person:
    random = np.random.default_rng([settings.seed, number])
    stage = STAGES[number % len(STAGES)]
    severity = 1 + settings.effect * (stage - 1) + random.normal(0, 0.3)
    atrophy, tau, blood, amyloid = severity + random.normal(0, [0.3, 0.3, 0.45, 0.8])
    age = np.clip(random.normal(72 + 1.5 * severity, 6), 56, 92)
    first = date(2018, 1, 1) + timedelta(days=int(random.integers(1500)))
    visits = [first, first + timedelta(days=400)][: 2 if random.random() < 0.1 else 1]
    plasma = round(0.14 * np.exp(0.8 * blood), 3), round(0.095 - 0.007 * amyloid, 4)
    return Person(
        number,
        seed=int(random.integers(2**31)),
        stage=stage,
        later_stage=min(stage + int(random.random() < 0.25 and severity > stage), 2),
        site=int(random.choice(SITES)),
        female=bool(random.random() < 0.5),
        born=(first - timedelta(days=365.25 * age)).isoformat(),
        visits=tuple(day.isoformat() for day in visits),
        atrophy=float(atrophy),
        tau=float(tau),
        # By chance: with an exact fifth of each class, a test fold would contradict its training.
        plasma=None if random.random() < 0.2 else (float(plasma[0]), float(plasma[1])),
    )
