"""The numbers by which a PET is judged. `pet_limits` holds their limits."""

import numpy as np

from alzfuse.imaging.resample import sample
from alzfuse.imaging.rigid import Anatomy
from alzfuse.imaging.volume import Volume, move_points

OFF_TARGET_MM = (3, 9)


def stripes(volume: Volume) -> float:
    """By what share the worst slice is brighter or darker than its two neighbours."""
    worst = 0.0
    for axis in range(3):
        slices = np.moveaxis(volume.data, axis, 0)[:, ::4, ::4].reshape(volume.data.shape[axis], -1)
        before, after = slices[:-2], slices[2:]
        bright = np.minimum(before, after) > 0.25 * np.quantile(slices[::3], 0.99)
        counts = bright.sum(1)
        for i in np.flatnonzero(counts > max(0.5 * counts.max(), 50)):
            ratio = 2 * slices[i + 1, bright[i]] / (before[i, bright[i]] + after[i, bright[i]])
            worst = max(worst, abs(float(np.sort(ratio)[len(ratio) // 2]) - 1))
    return worst


def uptake_around_brain(pet: Volume, to_t1: np.ndarray, anatomy: Anatomy) -> float:
    """Mean uptake in the meninges and skull, from where it can spill into the cortex."""
    distance = anatomy.distance
    shell = distance.points(
        (distance.data >= OFF_TARGET_MM[0]) & (distance.data <= OFF_TARGET_MM[1])
    )
    values = sample(pet, move_points(np.linalg.inv(to_t1), shell))
    return float(values[values != 0].mean()) if values.any() else 0.0
