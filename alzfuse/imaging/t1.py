"""A T1 from its raw voxels to MNI152 (fusion paper 3.3)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from alzfuse.imaging import ants, deepbet, fsl, measures, synthstrip
from alzfuse.imaging.align import align_to_template
from alzfuse.imaging.atlas import load_atlas
from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import ScanError, Volume, bounding_box

EXTRACTORS = {"deepbet": deepbet.extract_brain, "synthstrip": synthstrip.extract_brain}
BIAS_FIELDS = {"n4": ants.n4_field, "fast": fsl.fast_field}

# From a voxel index of OASIS-1's T88 grid, as its files order them, to MNI152 mm.
T88_VOXEL_TO_MNI = np.array(
    [
        [-1.0389, 0, 0, 91.23],
        [0, 1.0442, -0.0007, -124.32],
        [0, -0.0558, 1.0336, -71.44],
        [0, 0, 0, 1],
    ]
)


@dataclass(frozen=True)
class Structural:
    """`head`, `mask` and `brain` share the conformed native grid; `brain` is bias-corrected."""

    head: Volume
    mask: np.ndarray
    brain: Volume
    to_mni: np.ndarray
    mask_mni: np.ndarray
    mni: Volume
    numbers: dict[str, Any]


def process_t1(t1: Volume, settings: PreprocessSettings) -> Structural:
    head = regrid(t1, 1)
    mask = EXTRACTORS[settings.extract](head)
    if np.count_nonzero(head.data[mask] > 0) < 100_000:
        raise ScanError("no brain was found in the T1")
    field = BIAS_FIELDS[settings.bias](head, mask)
    brain = _corrected(head, field, mask)
    fit = align_to_template(brain.cropped(bounding_box(mask, margin=24)), settings.registration)
    mask_mni = _mask_on_template(head.holding(mask).moved(fit.matrix))
    on_template = resample(t1.moved(fit.matrix), load_atlas().template, where=mask_mni)
    mni = _corrected(on_template, field.moved(fit.matrix), mask_mni)
    numbers = {
        "t1_registered_by": fit.by,
        "t1_fit": fit.score,
        **measures.mask_measures(mask_mni, mni.data),
        "t1_contrast": measures.contrast(mni),
        **measures.edge_measures(t1),
        **measures.shape_measures(fit.matrix),
        "cerebellum_coverage": measures.reference_coverage(mni.data),
        "brain_ml": np.count_nonzero(mask) * abs(np.linalg.det(head.affine)) / 1000,
    }
    return Structural(head, mask, brain, fit.matrix, mask_mni, mni, numbers)


def place_t88(t1: Volume) -> Structural:
    """OASIS-1's masked T88 volumes are already corrected and aligned: only the grid changes."""
    mask = t1.data > 0
    as_stored = np.diag([-1.0, 1, 1, 1])  # the reader has turned L, A, S into R, A, S
    as_stored[0, 3] = mask.shape[0] - 1
    to_mni = T88_VOXEL_TO_MNI @ as_stored @ np.linalg.inv(t1.affine)
    template = load_atlas().template
    mask_mni = _mask_on_template(t1.holding(mask).moved(to_mni))
    values, share = (
        resample(t1.holding(data).moved(to_mni), template, where=mask_mni).data
        for data in (t1.data * mask, mask)
    )
    # Without the division, the edge of the mask would darken and pass for CSF.
    mni = template.holding(values / np.maximum(share, 0.1))
    coverage = measures.mask_measures(mask_mni, mni.data)["t1_coverage"]
    return Structural(t1, mask, t1, to_mni, mask_mni, mni, {"aligned_coverage": coverage})


def _corrected(t1: Volume, field: Volume, mask: np.ndarray) -> Volume:
    data = np.zeros_like(t1.data)
    bias = resample(field, t1, where=mask).data[mask]
    data[mask] = np.maximum(t1.data[mask], 0) / np.where(bias > 0, bias, 1)
    return t1.holding(data)


def _mask_on_template(mask: Volume) -> np.ndarray:
    tight = mask.cropped(bounding_box(mask.data))
    return resample(tight, load_atlas().template, nearest=True).data > 0
