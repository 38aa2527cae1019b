"""A PET's own voxels, placed in the T1's space and kept without the face."""

from pathlib import Path

import numpy as np
from scipy.ndimage import binary_opening

from alzfuse.imaging.anatomy.zones import within_skull
from alzfuse.imaging.volume import Volume, bounding_box


def save_native_pet(path: Path, pet: Volume, t1_to_mni: np.ndarray) -> None:
    """Store what lies within the skull, unresampled. Voxels without data become NaN."""
    known = within_skull(pet.with_data(np.ones(pet.data.shape, bool)).moved(t1_to_mni))
    box = bounding_box(known) if known.any() else (slice(2),) * 3
    pet, known = pet.cropped(box), known[box]
    # A sheet of zeros is padding beyond the field of view. A lone zero is a measurement.
    known &= ~binary_opening(pet.data == 0, np.ones((3, 3, 1))) & ~binary_opening(pet.data == 0)
    scale = np.abs(pet.data[known]).max(initial=np.finfo(np.float32).tiny)
    values = np.where(known, pet.data / scale, np.nan).astype(np.float16)
    np.savez_compressed(path, values=values, scale=scale, affine=pet.affine)


def load_native_pet(path: Path) -> Volume:
    """Read what `save_native_pet` wrote."""
    with np.load(path) as file:
        return Volume(file["values"].astype(np.float32) * file["scale"], file["affine"])
