"""Parts of MNI152 space, on a 2 mm grid, that keep clear of the disease or of the face."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import distance_transform_edt

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.tissue import GREY, WHITE, tissue_fractions
from alzfuse.imaging.resample import regrid, resample, sample
from alzfuse.imaging.volume import Volume

MM = 2
SKULL_MM = 10  # from the template's brain. That takes in the skull, and stops short of the face
# MNI boxes, as the largest |x| and y: between the cheeks, and further back between the ears.
BEHIND_FACE = ((40, 40), (70, 0))
VENTRICLE_REACH_MM = 15  # about as far as large ventricles and the lesions around them spread
SULCUS_DEPTH_MM = 8
CEREBRUM_FLOOR_MM = -10  # MNI z


@dataclass(frozen=True)
class Zones:
    """Masks for QC on the 2 mm `template`, clear of the ventricles and the brain's surface."""

    template: Volume
    deep: np.ndarray
    white: np.ndarray
    grey: np.ndarray


@cache
def load_zones() -> Zones:
    """Build the QC masks from the atlas, once per process."""
    template, brain = regrid(load_atlas().template, MM), _coarse(load_atlas().brain)
    ventricles = _coarse(load_atlas().mask("*_ventricle"))
    clear = distance_transform_edt(~ventricles, MM) > VENTRICLE_REACH_MM
    depth = distance_transform_edt(brain, MM)
    height = template.points(np.ones_like(brain))[:, 2].reshape(brain.shape)
    cerebrum = clear & (depth > SULCUS_DEPTH_MM / 2) & (height > CEREBRUM_FLOOR_MM)
    tissues = tissue_fractions(template.data * brain)
    return Zones(
        template,
        deep=clear & (depth > SULCUS_DEPTH_MM),
        white=cerebrum & (tissues[WHITE] > 0.8),
        grey=cerebrum & (tissues[GREY] > 0.6),
    )


def near_brain(points: np.ndarray, mm: float = SKULL_MM) -> np.ndarray:
    """Say which of (n, 3) MNI points lie within `mm` of the template's brain, up to `SKULL_MM`."""
    return sample(_nearness(), points) > 2 * SKULL_MM - mm


def within_skull(mask: Volume) -> np.ndarray:
    """Cut from a mask, placed in MNI152, any part that could reach the face."""
    return resample(_nearness(), mask, where=mask.data).data > SKULL_MM


def clear_of_face(points: np.ndarray) -> np.ndarray:
    """Say which of (n, 3) MNI points lie behind the face and between the ears, as the neck does."""
    sideways, forward = np.abs(points[:, 0]), points[:, 1]
    return np.logical_or.reduce([(sideways < x) & (forward < y) for x, y in BEHIND_FACE])


@cache
def _nearness() -> Volume:
    """Falls by one a millimetre from the brain outwards, so that zero, off the grid, is far."""
    margin = SKULL_MM // MM
    distance = distance_transform_edt(~np.pad(_coarse(load_atlas().brain), margin), MM)
    affine = regrid(load_atlas().template, MM).affine
    affine[:3, 3] -= affine[:3, :3] @ np.full(3, margin)
    return Volume((2 * SKULL_MM - distance).astype(np.float32), affine)


def _coarse(mask: np.ndarray) -> np.ndarray:
    return regrid(load_atlas().template.with_data(mask), MM).data > 0.5
