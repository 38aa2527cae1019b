"""A dynamic PET as one static image."""

from collections.abc import Sequence

import numpy as np

from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.solver import Problem, Target, displacement
from alzfuse.imaging.volume import Frame, Volume


def average_frames(timed: Sequence[Frame]) -> tuple[Volume, float]:
    """The duration-weighted mean of the realigned frames, and the largest motion in mm."""
    frames, weights = (
        [each.volume for each in timed],
        np.array([each.seconds or 1 for each in timed]),
    )
    if len(frames) == 1:
        return frames[0], 0.0
    # The longest frame is the least noisy; of equals, the middle one has moved least.
    anchor = frames[np.argmax(weights - 1e-9 * abs(np.arange(len(frames)) - len(frames) / 2))]
    level = regrid(anchor, 4, 8)
    target = Target.scattered(level, level.data > 0.15 * np.quantile(level.data, 0.99), 15_000)
    total, seen, motion = np.zeros_like(anchor.data), np.zeros_like(anchor.data), 0.0
    for frame, weight in zip(frames, weights.tolist(), strict=True):
        if frame is not anchor:
            matrix = (
                Problem(regrid(frame, 4, 8), target, True, np.inf).solve(np.eye(4), 0.05).matrix
            )
            motion = max(motion, displacement(matrix, np.eye(4), target.points[0]))
            frame = resample(frame.moved(matrix), anchor)
        total += weight * frame.data
        seen += weight * (frame.data != 0)
    return anchor.holding(total / np.maximum(seen, weights.min()).astype(np.float32)), motion
