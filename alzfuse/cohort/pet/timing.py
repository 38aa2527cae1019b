"""How much each frame of a PET counts. Every reader and command decides that here."""

import numpy as np

from alzfuse.cohort.cohort import FrameTimes, Scan
from alzfuse.tables.findings import Refusal

# Static protocols last 20 to 30 minutes. A longer scan includes uptake that an SUVR must not.
MAX_STATIC_SECONDS = 45 * 60
# Until then, every tracer's image is mostly one of blood flow.
MIN_UPTAKE_SECONDS = 15 * 60
MIN_SCAN_SECONDS = 120
MAX_SCAN_SECONDS = 8 * 3600
MAX_SECONDS_BEFORE_INJECTION = 600
ROUNDING_SECONDS = 2
MIN_COVERAGE = 0.5

WINDOW = "data.pet_minutes (--pet-minutes)"
START = "data.pet_start_minutes (--pet-start-minutes)"
CORRECT = "Correct the frame timing in the sidecar or the DICOM files"


class OtherMinutes(Refusal):
    """The timing is sound, but the scan was taken at other minutes than those wanted."""


def frame_weights(scan: Scan, frames: int | None = None) -> tuple[float, ...] | None:
    """Weigh each frame by its seconds within the window. None means equal weights.

    `frames` is the number in the image, once that is known.
    """
    scan = _with_each_duration(scan, frames)
    _check_times(scan.times)
    durations, starts = np.array(scan.times.durations), _after_injection(scan)
    if scan.pet_minutes is None:
        _check_static(scan)
        weights = durations
    else:
        weights = _within_window(starts, durations, scan.pet_minutes, frames)
    if not weights.size:
        return None
    if frames == 1:  # a sidecar may list the frames that were summed
        if (weights[durations > 0] == 0).any():
            raise Refusal(
                f"the PET is a sum of frames, some of them outside the window. Use the dynamic "
                f"image, or change {WINDOW}",
                _covered(starts, durations),
            )
        return (float(weights.sum()),)
    if frames not in (None, len(weights)):
        raise Refusal(
            f"the frames and their durations differ in number. {CORRECT}",
            f"{frames} frames and {len(weights)} durations",
        )
    return tuple(weights.tolist())


def minutes_after_injection(scan: Scan) -> tuple[float, float] | None:
    """Return the minutes at which the scan starts and ends, or None if unknown."""
    starts, durations = _after_injection(scan), np.array(scan.times.durations)
    if not starts.size or starts.size != durations.size:
        return None
    return float(starts.min() / 60), float((starts + durations).max() / 60)


def minutes_used(scan: Scan, frames: int | None = None) -> tuple[float, float] | None:
    """Return the first and last minute within the window, of a scan that is accepted.

    A frame of unknown length counts as 0 minutes long.
    """
    scan = _with_each_duration(scan, frames)
    if not (starts := _after_injection(scan) / 60).size:
        return None
    span = minutes_after_injection(scan) or (starts.min(), starts.max())
    first, last = np.clip(span, *scan.pet_minutes or (None, np.inf)).tolist()
    return first, last


def retiming(scan: Scan, frames: int | None = None) -> str:
    """Word a warning if `pet_start_minutes` may have made an early scan a late one."""
    scan = _with_each_duration(scan, frames)
    if scan.pet_start_minutes is None or not _takes_given_start(scan):
        return ""
    moved = f"{START} puts the PET's first frame at minute {scan.pet_start_minutes:g}"
    if (stated := _stated_starts(scan.times)).size:
        if abs(stated.min() - 60 * scan.pet_start_minutes) > ROUNDING_SECONDS:
            return f"{moved}, where its files say minute {stated.min() / 60:.0f}"
    elif not _is_static(scan.times) and 60 * scan.pet_start_minutes >= MIN_UPTAKE_SECONDS:
        return f"{moved}, though it is as long as a scan that starts at the injection"
    return ""


def durations_between(starts: np.ndarray) -> np.ndarray:
    """Infer frame durations from their starts. The last is as long as the one before it."""
    gaps = np.abs(np.diff(starts))
    return np.append(gaps, gaps[-1])


def _with_each_duration(scan: Scan, frames: int | None) -> Scan:
    """Older converters give equal frames' duration once."""
    if len(scan.times.durations) != 1:
        return scan
    count = len(scan.times.starts) or frames or 1
    times = scan.times.model_copy(update={"durations": scan.times.durations * count})
    return scan.model_copy(update={"times": times})


def _after_injection(scan: Scan) -> np.ndarray:
    """Each frame's start in seconds after the injection. It is empty if that is unknown."""
    if scan.pet_start_minutes is None or not _takes_given_start(scan):
        return _stated_starts(scan.times)
    starts = _on_any_clock(scan.times)
    return np.asarray(starts - starts.min() + 60 * scan.pet_start_minutes)


def _stated_starts(times: FrameTimes) -> np.ndarray:
    """An unknown time of injection is not taken for zero."""
    starts = np.array(times.starts)
    return starts[:0] if times.injection is None else starts - times.injection


def _takes_given_start(scan: Scan) -> bool:
    """Whether `pet_start_minutes` applies: if times are absent, or a static scan's are refused."""
    if not _stated_starts(scan.times).size:
        return True
    try:
        frame_weights(scan.model_copy(update={"pet_start_minutes": None}))
    except Refusal:
        return _is_static(scan.times)
    return False


def _is_static(times: FrameTimes) -> bool:
    return _span(times) <= MAX_STATIC_SECONDS + ROUNDING_SECONDS


def _span(times: FrameTimes) -> float:
    """Seconds from the first frame's start to the last one's end, gaps included."""
    starts, durations = _on_any_clock(times), np.array(times.durations)
    if starts.size != durations.size or not durations.any():
        return float(np.ptp(starts))
    return float((starts + durations)[durations > 0].max() - starts[durations > 0].min())


def _on_any_clock(times: FrameTimes) -> np.ndarray:
    """Frames without starts are taken to follow each other."""
    return np.array(times.starts) if times.starts else np.cumsum([0, *times.durations[:-1]])


def _check_times(times: FrameTimes) -> None:
    if not times.durations:
        return
    starts, durations = _on_any_clock(times), np.array(times.durations)
    if len(starts) != len(durations):
        raise Refusal(
            f"FrameTimesStart and FrameDuration differ in length. {CORRECT}",
            f"{len(starts)} starts and {len(durations)} durations",
        )
    order = [frame for frame in np.argsort(starts, kind="stable") if durations[frame]]
    starts, durations = starts[order], durations[order]
    overlaps = durations[:-1] - np.diff(starts) > ROUNDING_SECONDS + 0.01 * durations[:-1]
    if overlaps.any():
        ends = np.allclose(durations[:-1], starts[1:], atol=ROUNDING_SECONDS)
        cause = ", as FrameDuration holds end times" if ends else ""
        first = int(overlaps.argmax())
        raise Refusal(
            f"the PET frames overlap in time{cause}. {CORRECT}",
            f"frame {order[first] + 1} starts at {starts[first]:g} s and lasts "
            f"{durations[first]:g} s, and the next starts at {starts[first + 1]:g} s",
        )
    span = (starts + durations).max() - starts.min() if order else 0
    if not MIN_SCAN_SECONDS <= span <= MAX_SCAN_SECONDS:
        raise Refusal(
            f"the PET's frame times are implausible as seconds. {CORRECT}",
            f"the frames span {span:g} s",
        )


def is_plausible_delay(seconds: float) -> bool:
    """Say whether a scan can start this many seconds after its injection; negative is before."""
    return bool(-MAX_SECONDS_BEFORE_INJECTION <= seconds <= MAX_SCAN_SECONDS)


def _check_delay(starts: np.ndarray) -> None:
    if starts.size and not is_plausible_delay(starts.min()):
        raise Refusal(
            f"the PET's time of injection is implausible. Correct it, or set {START}",
            f"the first frame starts at minute {starts.min() / 60:.0f}",
        )


def _check_static(scan: Scan) -> None:
    """Without a window all frames are averaged, so they must be those of a static protocol."""
    starts, durations = _after_injection(scan), np.array(scan.times.durations)
    if durations.size and not _is_static(scan.times):
        raise Refusal(
            f"the PET frames span more than 45 minutes. Set {WINDOW} to the tracer's window "
            "after injection, such as 75 to 105",
            f"they span {_span(scan.times) / 60:.0f} minutes",
        )
    _check_delay(starts)
    if starts.size and starts.min() < MIN_UPTAKE_SECONDS:
        raise OtherMinutes(
            "the PET starts within 15 minutes of the injection, when it shows blood flow. Use the "
            f"late scan. If the time of injection is wrong, set {START}; if early frames are "
            f"meant, {WINDOW}",
            _covered(starts, durations),
        )


def _within_window(
    starts: np.ndarray, durations: np.ndarray, minutes: tuple[float, float], frames: int | None
) -> np.ndarray:
    first, last = 60 * np.array(minutes)
    cannot = "the window cannot be applied, as the PET"
    if not starts.size and durations.size:
        raise Refusal(
            f"{cannot}'s frames are not timed from the injection. Give InjectionStart and "
            f"FrameTimesStart in its sidecar, or set {START}"
        )
    if not starts.size or (not durations.size and max(frames or 1, starts.size) > 1):
        raise Refusal(
            f"{cannot} has no frame timing. Give InjectionStart, FrameTimesStart and FrameDuration "
            f"in a JSON sidecar. For a static scan, {START} will do"
        )
    _check_delay(starts)
    if not durations.size:  # a static scan is taken to be as long as the window
        _within_window(starts[:1], np.array([last - first]), minutes, frames)
        return durations
    weights = np.clip(np.minimum(last, starts + durations) - np.maximum(first, starts), 0, None)
    where = f"{_covered(starts, durations)}, and the window is {minutes[0]:g} to {minutes[1]:g}"
    if weights.sum() < MIN_COVERAGE * (last - first):
        raise OtherMinutes(
            f"the PET's frame timing covers less than half of the window. Use a scan from within "
            f"it, or change {WINDOW}. If the time of injection is wrong, set {START}",
            where,
        )
    inside = weights[weights > 0] / durations[weights > 0]
    if np.average(inside, weights=weights[weights > 0]) < MIN_COVERAGE:
        raise OtherMinutes(
            f"the PET's frames last far beyond the window. Use shorter frames, or change {WINDOW}",
            where,
        )
    return np.asarray(weights)


def _covered(starts: np.ndarray, durations: np.ndarray) -> str:
    end = f" to {(starts + durations).max() / 60:.0f}" if durations.size else ""
    return f"the frames run from minute {starts.min() / 60:.0f}{end}"
