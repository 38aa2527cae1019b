"""SUVR changes with the time after injection, so scans from other minutes do not compare."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

Minutes = tuple[float, float]

QC_KEYS = ("pet_first_minute", "pet_last_minute")
MIN_SHARED = 1
# An averaged image may keep only its first frame's duration, or none.
SHORTEST_PROTOCOL = 20


def usual_minutes(spans: Iterable[Minutes | None]) -> Minutes | None:
    """Find the median start and end of the spans that are known."""
    if not (known := [span for span in spans if span]):
        return None
    first, last = np.quantile(known, 0.5, axis=0, method="lower").round().tolist()
    return first, last


def shared_minutes(one: Minutes, other: Minutes) -> float:
    """Compute the overlap of two spans in minutes. It is negative if a gap lies between."""
    ends = (max(last, first + SHORTEST_PROTOCOL) for first, last in (one, other))
    return float(min(ends) - max(one[0], other[0]))


def measured_minutes(numbers: Mapping[Any, Any]) -> Minutes | None:
    """Read a PET's first and last minute from its `qc.json`, or its row of `qc.csv`."""
    first, last = (numbers.get(key, np.nan) for key in QC_KEYS)
    return None if np.isnan(first) else (first, last)


def against_usual(numbers: Mapping[str, Any], usual: Minutes | None) -> dict[str, float]:
    """Compute the QC measure of overlap with the study's usual minutes, if both are known."""
    own = measured_minutes(numbers)
    return {"pet_shared_minutes": shared_minutes(own, usual)} if own and usual else {}


def format_minutes(minutes: Minutes) -> str:
    """Write a span as `75 to 105`."""
    return f"{minutes[0]:g} to {minutes[1]:g}"


def parse_minutes(text: str) -> Minutes | None:
    """Read what `format_minutes` wrote, or return None."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) to (\d+(?:\.\d+)?)", text)
    return (float(match[1]), float(match[2])) if match else None
