"""Plasma values that lie within the cohort's range, yet look like a slip of the decimal point.

A marker such as p-tau217 spans two powers of ten in a cohort, so a tenfold error often stays in
range. These tests need only that range, whose ends give the mean and SD of the logarithms.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

TENFOLD = np.log(10)
MIN_ODDS = 20
# A marker, and its ratio to something that varies far less between people.
RATIOS = (
    ("plasma.ptau217", "plasma.ptau217_ab42"),
    ("plasma.ptau217", "plasma.ptau217_percent"),
    ("plasma.ab42", "plasma.ab42_ab40"),
)
MIN_GROUP, MAX_GROUP_FACTOR = 10, 5


def tenfold_errors(
    table: pd.DataFrame, norms: Mapping[str, tuple[float, float]], max_sds: float
) -> Iterator[tuple[str, str]]:
    """Each suspect visit, and why. `norms` has each marker's mean and SD, as logarithms.

    A value beyond `max_sds` is out of range, and needs no second flag of its own.
    """
    values = table[list(norms)]
    offsets = np.log(values[values > 0].astype(float)) - [mean for mean, _ in norms.values()]
    for name, (_, sd) in norms.items():
        offset = offsets[name].dropna()
        # The log odds of a value ten times nearer the mean, against the value as given.
        odds = (offset**2 - (offset.abs() - TENFOLD) ** 2) / (2 * sd**2)
        in_range = offset.abs() <= max_sds * sd
        for visit in offset.index[in_range & (odds > np.log(MIN_ODDS))]:
            given = f"{name} is {values.at[visit, name]:g}"
            likelier = "a tenth of" if offset[visit] > 0 else "ten times"
            yield visit, f"{given}, and {likelier} that is far likelier; check its unit"
        if len(offset) >= MIN_GROUP and abs(offset.median()) > np.log(MAX_GROUP_FACTOR):
            factor = f"{np.exp(offset.median()):.2g} times the cohort's"
            for visit in offset.index:
                yield visit, f"these people's median {name} is {factor}; check its unit"
    for marker, ratio in RATIOS:
        if marker in norms and ratio in norms:
            apart = (offsets[marker] - offsets[ratio]).abs()
            for visit in apart.index[apart > TENFOLD / 2]:
                how_far = f"by a factor of {np.exp(apart[visit]):.0f}"
                yield (
                    visit,
                    f"{marker} and {ratio} contradict each other {how_far}; check their units",
                )
