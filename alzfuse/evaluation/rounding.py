"""Figures that describe people, rounded so that they give nobody's value back.

From the means of n people and of all but one, n * mean - (n - 1) * mean' is that person's value.
Rounded to a step of 5 SD / n, the two leave a range of about 10 SD for it. The step still
shrinks faster than the standard error, and is below it from 25 people on.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MIN_PEOPLE = 10
STEP_SDS = 5
# The square of an outlier's distance moves an SD, so in a large group that needs a coarser step.
MIN_SD_STEP = 1 / 20


class Spread(NamedTuple):
    """A rounded mean and SD.

    `step` is what the mean was rounded to. All three are NaN for too few people.
    """

    mean: float
    sd: float
    step: float


def rounded_spread(values: Sequence[float] | np.ndarray) -> Spread:
    """Compute the mean and SD of the known values, rounded to hide any one of them."""
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    if len(known) < MIN_PEOPLE:
        return Spread(math.nan, math.nan, math.nan)
    mean, sd = known.mean(), known.std(ddof=1) if np.ptp(known) else 0.0
    step = step_for(sd, len(known))
    sd_step = max(step, _round_up(MIN_SD_STEP * sd))
    return Spread(to_step(mean, step), to_step(sd, sd_step), step)


def rounded(value: float, influence: float, people: int) -> float:
    """Round a figure that one person moves by about `influence` / `people`.

    For a mean, the influence is the SD.
    """
    return to_step(value, step_for(influence, people))


def step_for(influence: float, people: int) -> float:
    """Choose the rounding step that hides one person's `influence` among so many `people`."""
    return _round_up(STEP_SDS * influence / people)


def to_step(value: float, step: float) -> float:
    """Round to a multiple of `step`. A step of zero, for a value that all share, keeps it."""
    return float(f"{round(value / step) * step if step else value:.10g}")


def _round_up(size: float) -> float:
    """To 1, 2 or 5 times a power of ten, so that the step itself says little."""
    if size <= 0:
        return 0.0
    power = math.floor(math.log10(size))
    return next(step for k in (1, 2, 5, 10) if (step := float(f"{k}e{power}")) >= size)
