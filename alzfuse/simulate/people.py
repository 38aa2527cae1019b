"""The synthetic people: stage, age, sex, biology and visit dates."""

from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

from alzfuse.simulate.settings import SyntheticSettings

# People cycle through these stages, so that a larger cohort starts with a smaller one.
STAGES = (0, 1, 2, 0, 1, 0, 2, 1, 0, 0, 1, 2)
SITES = (901, 902, 903, 904, 905, 906)


@dataclass(frozen=True)
class Clinical:
    """What the tables say of a person. `follow_up` has days after the first visit, and stages."""

    apoe4: int
    education: int
    mmse: int
    follow_up: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Person:
    """One synthetic person.

    `stage` is the label, from 0 to 2. The biology follows it loosely, so MCI overlaps both
    neighbours.
    """

    number: int
    seed: int
    stage: int
    site: int
    female: bool
    born: str
    visits: tuple[str, ...]
    atrophy: float
    tau: float
    plasma: tuple[float, float] | None  # p-tau217 in pg/mL, and the ratio of Aβ42 to Aβ40
    has_tau_pet: bool
    amyloid_pet: float | None  # the severity that it shows, if there is one
    clinical: Clinical = field(compare=False)  # no scan depends on it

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
    expected = 1 + settings.effect * (stage - 1)
    severity = expected + random.normal(0, 0.3)
    atrophy, tau, blood, amyloid = severity + random.normal(0, [0.3, 0.3, 0.45, 0.8])
    age = np.clip(random.normal(72 + 1.5 * severity, 6), 56, 92)
    first = date(2018, 1, 1) + timedelta(days=int(random.integers(1500)))
    visits = [first, first + timedelta(days=400)][: 2 if random.random() < 0.1 else 1]
    plasma = round(0.14 * np.exp(0.8 * blood), 3), round(0.095 - 0.007 * amyloid, 4)
    seed = int(random.integers(2**31))
    random.random()  # unused, but without it every seed would give another cohort
    second_stream = np.random.default_rng([settings.seed, number, 1])
    # Progression follows how far the scans are ahead of the diagnosis.
    lead = (atrophy + tau) / 2 - expected
    last_scan = (visits[-1] - first).days
    clinical = _clinical(second_stream, stage, severity, amyloid, lead, last_scan)
    return Person(
        number,
        seed=seed,
        stage=stage,
        site=int(random.choice(SITES)),
        female=bool(random.random() < 0.5),
        born=(first - timedelta(days=365.25 * age)).isoformat(),
        visits=tuple(day.isoformat() for day in visits),
        atrophy=float(atrophy),
        tau=float(tau),
        # Drawn per person: at an exact fifth per class, train and test folds would anticorrelate.
        plasma=None if random.random() < 0.2 else (float(plasma[0]), float(plasma[1])),
        has_tau_pet=bool(second_stream.random() >= settings.without_pet),
        amyloid_pet=float(amyloid) if settings.amyloid else None,
        clinical=clinical,
    )


def _clinical(
    random: np.random.Generator,
    stage: int,
    severity: float,
    amyloid: float,
    lead: float,
    last_scan: int,
) -> Clinical:
    """Yearly diagnoses after the last scan, for five years or until the person drops out."""
    apoe4 = int(random.binomial(2, np.clip(0.12 + 0.14 * amyloid, 0.03, 0.6)))
    usual_years = 3 if stage else 9
    years = usual_years * np.exp(-3 * lead - 0.15 * (apoe4 - 0.5) + random.normal(0, 0.15))
    last_year = int(random.choice([1, 2, 4, 5], p=[0.05, 0.05, 0.3, 0.6]))
    days = {year: round(365.25 * year) for year in range(1, last_year + 1)}
    return Clinical(
        apoe4,
        education=int(np.clip(round(random.normal(16, 2.5)), 8, 20)),
        mmse=int(np.clip(round(29.5 - 1.6 * max(severity, 0) ** 2 + random.normal(0, 1)), 10, 30)),
        follow_up=tuple(
            (day, min(stage + int(year >= years), 2))
            for year, day in days.items()
            if day > last_scan + 180
        ),
    )
