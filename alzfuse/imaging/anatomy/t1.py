"""A T1 from its raw voxels to MNI152 (fusion paper 3.3)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from nibabel.affines import from_matvec

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.zones import within_skull
from alzfuse.imaging.engines import deepbet, fsl, n4, synthstrip
from alzfuse.imaging.qc import t1_measures
from alzfuse.imaging.qc.artefacts import artefact_measures
from alzfuse.imaging.qc.t1_limits import MIN_ALIGNMENT
from alzfuse.imaging.registration.affine import template_correlation
from alzfuse.imaging.registration.align import Alignment, align_to_template
from alzfuse.imaging.resample import regrid, resample, upsample
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import ScanError, Volume, bounding_box

EXTRACTORS = {"deepbet": deepbet.extract_brain, "synthstrip": synthstrip.extract_brain}
BIAS_FIELDS = {"n4": n4.n4_field, "fast": fsl.fast_field}
GOOD_EXCESS = 0.015
UPRIGHT_SHAPE, UPRIGHT_CORNER = (192, 256, 240), (-96, -140, -130)  # in MNI mm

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
class AlignedT1:
    """A T1 with its brain extracted, its bias corrected and its affine to MNI152 fitted.

    `head`, `mask` and the bias-corrected `brain` share the conformed native grid. `mask_mni` and
    `mni` are on the template's. `numbers` are the QC measures. A pre-aligned T1 has no
    `bias_field`.
    """

    head: Volume
    mask: np.ndarray
    bias_field: Volume | None
    brain: Volume
    to_mni: np.ndarray
    mask_mni: np.ndarray
    mni: Volume
    numbers: dict[str, Any]


@dataclass(frozen=True)
class _Extraction:
    """A brain mask, and all that follows from it up to the affine."""

    mask: np.ndarray
    field: Volume
    brain: Volume
    fit: Alignment
    excess: float


def process_t1(t1: Volume, settings: PreprocessSettings) -> AlignedT1:
    """Conform a T1, extract its brain, correct its bias and register it to MNI152.

    Transforms are fitted first and applied once, to the voxels as they came.
    """
    head = regrid(t1, 1)
    found = _best_extraction(head, settings)
    mask, fit = found.mask, found.fit
    mask_mni = _mask_on_template(head.with_data(mask).moved(fit.matrix))
    overlaps = t1_measures.mask_measures(mask_mni)
    beyond = mask_mni & ~load_atlas().brain
    mask_mni[beyond] = within_skull(load_atlas().template.with_data(beyond))[beyond]
    on_template, bias = (
        resample(each.moved(fit.matrix), load_atlas().template, where=mask_mni)
        for each in (t1, found.field)
    )
    mni = on_template.with_data(_divided(on_template.data, bias.data))
    numbers = {
        "t1_registered_by": fit.by,
        "t1_alignment": fit.score,
        "t1_fit": template_correlation(_around(found.brain, mask), fit.matrix),
        **overlaps,
        "mask_excess": found.excess,
        **t1_measures.tissue_measures(mni, mask_mni),
        **artefact_measures(t1, fit.matrix),
        "t1_contrast": t1_measures.contrast(mni),
        **t1_measures.edge_measures(t1),
        **t1_measures.shape_measures(fit.matrix),
        "cerebellum_coverage": t1_measures.reference_coverage(mni.data),
        "brain_ml": np.count_nonzero(mask) * abs(np.linalg.det(head.affine)) / 1000,
    }
    return AlignedT1(head, mask, found.field, found.brain, fit.matrix, mask_mni, mni, numbers)


def _best_extraction(head: Volume, settings: PreprocessSettings) -> _Extraction:
    """A mask that leaks is drawn again, on the head upright and in a usual field of view."""
    extract = EXTRACTORS[settings.extract]
    first = _extraction(head, extract(head), settings)
    if first.fit.score >= MIN_ALIGNMENT and first.excess <= GOOD_EXCESS:
        return first
    upright = resample(head.moved(first.fit.matrix), _upright_grid())
    try:
        mask = upright.with_data(extract(upright)).moved(np.linalg.inv(first.fit.matrix))
        second = _extraction(head, resample(mask, head).data > 0.5, settings)
    except ScanError:
        return first
    return max(first, second, key=lambda each: each.fit.score - each.excess)


def _extraction(head: Volume, mask: np.ndarray, settings: PreprocessSettings) -> _Extraction:
    if np.count_nonzero(head.data[mask] > 0) < 100_000:
        raise ScanError("no brain was found in the T1")
    field = BIAS_FIELDS[settings.bias](head, mask)
    brain = correct_bias(head, field, mask)
    fit = align_to_template(_around(brain, mask), settings.registration)
    excess = t1_measures.mask_excess(brain.moved(fit.matrix))
    return _Extraction(mask, field, brain, fit, excess)


def _around(brain: Volume, mask: np.ndarray) -> Volume:
    return brain.cropped(bounding_box(mask, margin=24))


def _upright_grid() -> Volume:
    return Volume(np.zeros(UPRIGHT_SHAPE, bool), from_matvec(np.eye(3), UPRIGHT_CORNER))


def place_t88(t1: Volume) -> AlignedT1:
    """Resample one of OASIS-1's masked T88 volumes, already corrected and aligned, to MNI152."""
    mask = t1.data > 0
    as_stored = np.diag([-1.0, 1, 1, 1])  # the reader has turned L, A, S into R, A, S
    as_stored[0, 3] = mask.shape[0] - 1
    to_mni = T88_VOXEL_TO_MNI @ as_stored @ np.linalg.inv(t1.affine)
    template = load_atlas().template
    mask_mni = _mask_on_template(t1.with_data(mask).moved(to_mni))
    values, share = (
        resample(t1.with_data(data).moved(to_mni), template, where=mask_mni).data
        for data in (t1.data * mask, mask)
    )
    # Without the division, the edge of the mask would darken and pass for CSF.
    mni = template.with_data(values / np.maximum(share, 0.1))
    coverage = t1_measures.mask_measures(mask_mni)["t1_coverage"]
    return AlignedT1(t1, mask, None, t1, to_mni, mask_mni, mni, {"aligned_coverage": coverage})


def correct_bias(t1: Volume, field: Volume, mask: np.ndarray) -> Volume:
    """Divide a T1 by a bias field along the same axes, and zero it outside `mask`."""
    data, box = np.zeros_like(t1.data), bounding_box(mask)
    data[box] = _divided(t1.data[box] * mask[box], upsample(field, t1.cropped(box)).data)
    return t1.with_data(data)


def _divided(t1: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.maximum(t1, 0) / np.where(bias > 0, bias, 1)


def _mask_on_template(mask: Volume) -> np.ndarray:
    tight = mask.cropped(bounding_box(mask.data))
    return resample(tight, load_atlas().template, nearest=True).data > 0
