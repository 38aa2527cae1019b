"""The regions by which a PET is divided to give SUVR."""

from functools import cache
from typing import NamedTuple

import numpy as np

from alzfuse.cohort.scan_settings import Reference
from alzfuse.imaging.anatomy.atlas import aal_mask, load_atlas
from alzfuse.imaging.volume import bounding_box

CLOSING_MM = 20  # spans the cerebellum's deep white matter, which AAL leaves unlabelled
PONS_Z_MM = (-42, -24)


class ReferenceRegion(NamedTuple):
    """Flat `voxels` of the template, and whether the person's own grey matter weights them."""

    voxels: np.ndarray
    in_grey: bool


@cache
def reference_region(name: Reference) -> ReferenceRegion:
    """Build a reference region from the atlas."""
    if name == "inferior_cerebellum":
        return ReferenceRegion(load_atlas().reference, in_grey=True)
    mask = _pons() if name == "pons" else _cerebellum()
    return ReferenceRegion(np.flatnonzero(mask), in_grey=name == "cerebellar_grey")


def _cerebellum() -> np.ndarray:
    from scipy.ndimage import distance_transform_edt as depth

    atlas, mask = load_atlas(), aal_mask("cerebelum_*", "vermis_*")
    box = bounding_box(mask)
    near = depth(~np.pad(mask[box], CLOSING_MM + 1)) <= CLOSING_MM
    closed = (depth(near) > CLOSING_MM)[(slice(CLOSING_MM + 1, -CLOSING_MM - 1),) * 3]
    # Two voxels in from the edge, against spill-in from the occipital lobe and from outside.
    mask[box] = depth(closed & (atlas.brain & ~atlas.mask("*"))[box]) > 2
    return mask


def _pons() -> np.ndarray:
    from scipy.ndimage import binary_erosion

    atlas = load_atlas()
    stem = binary_erosion(atlas.mask("brain_stem"), iterations=3)
    affine = atlas.template.affine
    heights = affine[2, 2] * np.arange(stem.shape[2]) + affine[2, 3]
    return stem & (heights >= PONS_Z_MM[0]) & (heights <= PONS_Z_MM[1])
