"""When the frames of a DICOM PET were taken."""

import re

import numpy as np

from alzfuse.cohort.cohort import FrameTimes
from alzfuse.cohort.pet.timing import (
    MAX_SCAN_SECONDS,
    MIN_SCAN_SECONDS,
    durations_between,
    is_plausible_delay,
)
from alzfuse.imaging.io.dicom_slices import Slice, parsing

DAY_SECONDS = 24 * 3600


def frame_times(frames: list[list[Slice]]) -> FrameTimes:
    """Read a PET's frame timing, in seconds from the first frame's start.

    Anonymisers shift dates, so only times of day are used. What cannot be true counts as unknown,
    since converters fill these tags with placeholders.
    """
    # With several bed positions, a frame's slices differ; the middle one stands for them.
    middles = [frame[len(frame) // 2] for frame in frames]
    stated = [each.number("FrameAcquisitionDuration", "ActualFrameDuration") for each in middles]
    durations = _all_or_none(stated) / 1000
    if not MIN_SCAN_SECONDS <= durations.sum() <= MAX_SCAN_SECONDS:
        durations = durations[:0]
    clocks = _all_or_none(
        [_clock(each, "FrameAcquisitionDateTime", "AcquisitionTime") for each in middles]
    )
    starts = _since(clocks, clocks[:1])
    if not _is_increasing(starts):
        starts = _from_reference_times(middles, durations)
    if not durations.size and starts.size > 1:
        durations = durations_between(starts)
    injected = _injection(middles[0])
    # Anonymisers blank a time as 000000, so exactly midnight counts as unknown.
    known = injected and clocks.size and clocks[0] and starts.size
    injection = float(_since(np.array([injected]), clocks[:1])[0]) if known else None
    return FrameTimes(
        starts=tuple(starts.tolist()),
        durations=tuple(durations.tolist()),
        injection=injection if injection is not None and is_plausible_delay(-injection) else None,
    )


def _all_or_none(values: list[float | None]) -> np.ndarray:
    return np.array([] if None in values else values, float)


def _is_increasing(starts: np.ndarray) -> bool:
    return bool(starts.size and (np.diff(starts) > 0).all())


def _since(clocks: np.ndarray, zero: np.ndarray) -> np.ndarray:
    """Subtract times of day, allowing for a scan that runs past midnight."""
    return (clocks - zero + DAY_SECONDS / 2) % DAY_SECONDS - DAY_SECONDS / 2


def _from_reference_times(frames: list[Slice], durations: np.ndarray) -> np.ndarray:
    """Find the starts from FrameReferenceTime, which is a frame's start or middle by vendor."""
    times = _all_or_none([each.number("FrameReferenceTime") for each in frames]) / 1000
    if not _is_increasing(times):
        return times[:0]
    starts = times
    if durations.size:
        readings = times, times - durations / 2
        starts = min(readings, key=lambda each: np.abs(np.diff(each) - durations[:-1]).sum())
    return np.asarray(starts - starts[0])


def _injection(first: Slice) -> float | None:
    with parsing(first.file):
        tracers = list(first.get("RadiopharmaceuticalInformationSequence") or ())
    keywords = ("RadiopharmaceuticalStartTime", "RadiopharmaceuticalStartDateTime")
    return _clock(Slice(first.file, tracers[0]), *keywords) if tracers else None


def _clock(each: Slice, *keywords: str) -> float | None:
    """Seconds since midnight, of `HHMMSS.f` with or without a date before it."""
    for keyword in keywords:
        text = str(each.get(keyword)).replace(":", "")[8 * keyword.endswith("DateTime") :]
        if match := re.match(r"(\d\d)(\d\d)(\d\d(?:\.\d+)?)?", text):
            return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3] or 0)
    return None
