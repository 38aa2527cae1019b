"""Partial-volume correction by the geometric transfer matrix (Rousset et al. 1998)."""

import numpy as np
from scipy.ndimage import distance_transform_edt, find_objects

from alzfuse.imaging.resample import as_tensor, blur
from alzfuse.imaging.volume import SIGMA_PER_FWHM, Volume

SKULL_MM = 4
REACH = 3  # SDs, beyond which a region's blur is ignored


def corrected_uptake(labels: Volume, pet: Volume, fwhm: float, pet_mm: float) -> dict[int, float]:
    """Estimate the uniform uptake of each label that, blurred by `fwhm` mm, would give the PET.

    `labels` has 1 mm voxels and even sides. `pet` has 2 mm voxels of the same field of view, and
    NaN without data. It was interpolated from voxels of `pet_mm`, which blurs it a little more.
    """
    regions, numbers = _with_surroundings(labels.data)
    # Each 2 mm voxel belongs to one region for averaging, and holds eight for the model.
    owner = np.where(np.isnan(pet.data), 0, regions[::2, ::2, ::2])
    sigma = np.sqrt((fwhm * SIGMA_PER_FWHM) ** 2 + pet_mm**2 / 6 - 0.25) / 2
    margin, count = int(np.ceil(REACH * sigma)), regions.max() + 1
    transfer = np.zeros((count, count))
    for region, tight in enumerate(find_objects(regions), 1):
        if tight is not None:
            box = tuple(
                slice(max(s.start // 2 - margin, 0), s.stop // 2 + 1 + margin) for s in tight
            )
            fine = regions[tuple(slice(2 * side.start, 2 * side.stop) for side in box)] == region
            spill = blur(as_tensor(_eighths(fine)), float(sigma)).cpu().numpy() / 8
            transfer[:, region] = np.bincount(owner[box].ravel(), spill.ravel(), count)
    sums = np.bincount(owner.ravel(), np.nan_to_num(pet.data).ravel(), count)
    seen = np.flatnonzero(np.bincount(owner.ravel(), minlength=count)[1:]) + 1
    uptake = np.linalg.solve(transfer[np.ix_(seen, seen)], sums[seen])
    return {numbers[at]: value for at, value in zip(seen, uptake, strict=True) if at < len(numbers)}


def _with_surroundings(labels: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Number the regions from 1, and return the label of each.

    After them come the skull and what lies beyond it, each in eight parts, since off-target
    uptake there is patchy.
    """
    numbers = np.flatnonzero(np.bincount(labels.ravel()))
    index = np.zeros(numbers[-1] + 1, np.uint8)
    index[numbers] = np.arange(len(numbers))
    outside = labels[::2, ::2, ::2] == 0
    part = (distance_transform_edt(outside, 2) > SKULL_MM).astype(np.uint8)
    for axis, side in enumerate(outside.shape):
        part[(slice(None),) * axis + (slice(side // 2),)] += 2 << axis
    around = (part + len(numbers)).repeat(2, 0).repeat(2, 1).repeat(2, 2)
    return np.where(labels > 0, index[labels], around), numbers.tolist()


def _eighths(mask: np.ndarray) -> np.ndarray:
    """Count the true voxels in each cube of eight."""
    counts = mask.view(np.uint8)
    counts = counts[::2] + counts[1::2]
    counts = counts[:, ::2] + counts[:, 1::2]
    return counts[..., ::2] + counts[..., 1::2]
