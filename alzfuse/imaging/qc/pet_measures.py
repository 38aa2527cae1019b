"""The numbers by which a PET is judged. `pet_limits` holds their limits."""

import numpy as np

from alzfuse.imaging.anatomy.tissue import WHITE
from alzfuse.imaging.qc.t1_measures import edge_measures
from alzfuse.imaging.registration.rigid import SCANNER_FWHM, TissueMaps
from alzfuse.imaging.resample import regrid, sample
from alzfuse.imaging.volume import Volume, move_points

OFF_TARGET_MM = (3, 9)
SOFT_TISSUE = 3  # among `TissueMaps.maps`
# The scalp's outline in an axial plane of MNI152: its centre and its half axes, in mm.
HEAD_CENTRE, HEAD_RADII = np.array([0, -18]), np.array([85, 105])
# White matter spans less depth than soft tissue, so its ratio is raised to this power to match.
WHITE_MATTER_POWER = 2.5
MIN_POINTS = 20


def stripes(volume: Volume) -> float:
    """Measure by what share the worst slice is brighter or darker than its two neighbours."""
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


def uptake_around_brain(pet: Volume, to_t1: np.ndarray, anatomy: TissueMaps) -> float:
    """Measure the mean uptake in the meninges and skull, which can spill into the cortex."""
    distance = anatomy.distance
    shell = distance.points(
        (distance.data >= OFF_TARGET_MM[0]) & (distance.data <= OFF_TARGET_MM[1])
    )
    values = sample(pet, move_points(np.linalg.inv(to_t1), shell))
    return float(values[values != 0].mean()) if values.any() else 0.0


def sharpness(pet: Volume, anatomy: TissueMaps, to_t1: np.ndarray) -> float:
    """Measure a PET's sharpness as a T1's is measured, in the box around the brain."""
    inside = anatomy.distance.points(anatomy.distance.data < OFF_TARGET_MM[1])[::20]
    voxels = move_points(np.linalg.inv(to_t1 @ pet.affine), inside)
    corners = np.clip([voxels.min(0), voxels.max(0) + 1], 0, pet.data.shape).astype(int)
    near = pet.cropped(tuple(slice(*side) for side in corners.T))
    if min(near.data.shape) < 8 or near.data.max() <= 0:
        return 0.0
    return edge_measures(near)["t1_sharpness"]


def length_mm(pet: Volume) -> float:
    """Measure how far the uptake reaches along the body."""
    coarse = regrid(pet, 8)
    lit = coarse.data > 0.05 * np.quantile(coarse.data, 0.99)
    return float(np.ptp(coarse.points(lit)[:, 2])) if lit.any() else 0.0


def depth_loss(pet: Volume, anatomy: TissueMaps, t1_to_mni: np.ndarray) -> float:
    """Measure uptake near the head's surface over that near its axis, of a PET in the T1's space.

    Attenuation darkens the middle of every tissue, and a tracer or disease does not. So this is
    the lesser of two ratios: in the soft tissue below the brain, and in white matter once the
    spill-in from cortex is modelled. It is one if either is out of view.
    """
    maps = [regrid(each, 4, SCANNER_FWHM) for each in anatomy.maps]
    points = maps[0].points(np.ones(maps[0].data.shape, bool))
    tissues = np.stack([each.data.ravel() for each in maps], axis=1)
    values, mni = sample(pet, points), move_points(t1_to_mni, points)
    radius, height = np.linalg.norm((mni[:, :2] - HEAD_CENTRE) / HEAD_RADII, axis=1), mni[:, 2]
    soft = (values > 0) & (tissues[:, SOFT_TISSUE] > 0.8) & (height > -90) & (height < -10)
    cerebrum = (values > 0) & (regrid(anatomy.distance, 4).data.ravel() == 0)
    cerebrum &= (height > -10) & (height < 45)
    white = cerebrum & (tissues[:, WHITE] > 0.7)
    parts = (
        soft & (radius > 0.7) & (radius < 1),
        soft & (radius < 0.5),
        white & (radius > 0.55),
        white & (radius < 0.4),
    )
    if min(part.sum() for part in parts) < MIN_POINTS:
        return 1.0
    expected = tissues @ np.linalg.lstsq(tissues[cerebrum], values[cerebrum])[0]
    outer_soft, inner_soft = (np.median(values[part]) for part in parts[:2])
    outer_white, inner_white = (np.median(values[part] / expected[part]) for part in parts[2:])
    return float(min(outer_soft / inner_soft, abs(outer_white / inner_white) ** WHITE_MATTER_POWER))
