"""A dynamic PET as one static image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alzfuse.imaging.registration.solver import GaussNewton, Target, displacement
from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.volume import Frame, Volume


class FrameAverage(NamedTuple):
    """The mean of a PET's frames, and how much they differ from the anchor frame.

    `motion_mm` is the largest mean displacement, and `change` the largest share by which a frame's
    pattern differs.
    """

    volume: Volume
    motion_mm: float
    change: float


def average_frames(timed: Sequence[Frame]) -> FrameAverage:
    """Realign a PET's frames and average them, weighted by their durations."""
    frames, weights = (
        [each.volume for each in timed],
        np.array([each.seconds or 1 for each in timed]),
    )
    if len(frames) == 1:
        return FrameAverage(frames[0], 0.0, 0.0)
    # The longest frame is the least noisy; of equals, the middle one has moved least.
    anchor = frames[np.argmax(weights - 1e-9 * abs(np.arange(len(frames)) - len(frames) / 2))]
    level = regrid(anchor, 4, 8)
    target = Target.scattered(level, level.data > 0.15 * np.quantile(level.data, 0.99), 15_000)
    total, seen = np.zeros_like(anchor.data), np.zeros_like(anchor.data)
    motion, change = 0.0, 0.0
    for frame, weight in zip(frames, weights.tolist(), strict=True):
        if frame is not anchor:
            fit = GaussNewton(regrid(frame, 4, 8), target, True, np.inf).solve(np.eye(4), 0.05)
            motion = max(motion, displacement(fit.matrix, np.eye(4), target.points[0]))
            frame = resample(frame.moved(fit.matrix), anchor)
            change = max(change, _change(frame, anchor))
        total += weight * frame.data
        seen += weight * (frame.data != 0)
    mean = total / np.maximum(seen, weights.min()).astype(np.float32)
    return FrameAverage(anchor.with_data(mean), motion, change)


def _change(frame: Volume, anchor: Volume) -> float:
    """The spread of their log ratio within the head, blurred enough that noise adds little."""
    own, other = (regrid(each, 8, 16).data for each in (frame, anchor))
    head = (other > 0.3 * np.quantile(other, 0.99)) & (own > 0)
    if not head.any():
        return 0.0
    low, high = np.quantile(np.log(own[head] / other[head]), [0.16, 0.84])
    return float(high - low) / 2
