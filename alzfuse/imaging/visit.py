"""One visit from raw scans to MNI152 (fusion paper 3.3 and 3.4).

Transforms are fitted first and applied once, to the voxels as they came.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alzfuse.cohort.cohort import PREALIGNED, Scan
from alzfuse.core.files import atomic, write_json
from alzfuse.imaging import ants, deepbet, fsl, measures, synthstrip
from alzfuse.imaging.agreement import Agreement
from alzfuse.imaging.align import align_to_t1, align_to_template
from alzfuse.imaging.atlas import load_atlas
from alzfuse.imaging.frames import average_frames
from alzfuse.imaging.picture import draw_visit
from alzfuse.imaging.reader import read_frames, read_volume
from alzfuse.imaging.regions import reference_uptake
from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.rigid import Anatomy
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.tissue import GREY, tissue_fractions
from alzfuse.imaging.volume import Frame, ScanError, Volume, bounding_box, save_volume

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


@dataclass(frozen=True)
class Functional:
    static: Volume
    to_t1: np.ndarray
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


def process_pet(frames: list[Frame], t1: Structural, settings: PreprocessSettings) -> Functional:
    static, motion = average_frames(frames)
    anatomy = Anatomy(t1.head, t1.brain)
    agreement = Agreement(static, anatomy)
    fit = align_to_t1(static, anatomy, agreement, settings.registration)
    to_mni = t1.to_mni @ fit.matrix  # Eq. 1
    mni = resample(static.moved(to_mni), t1.mni, where=t1.mask_mni)
    reference = np.nan_to_num(reference_uptake(mni.data, tissue_fractions(t1.mni.data)[GREY]))
    around = measures.uptake_around_brain(static, fit.matrix, anatomy)
    numbers = {
        "pet_registered_by": fit.by,
        "pet_fit": agreement.information(fit.matrix),
        "pet_peak": fit.score,
        "pet_coverage": np.count_nonzero(mni.data) / max(int(t1.mask_mni.sum()), 1),
        "reference_coverage": measures.reference_coverage(mni.data),
        "reference_uptake": float(reference),
        "off_target": around / reference if reference > 0 else 0.0,
        "pet_stripes": measures.stripes(static),
        "frames": len(frames),
        "frames_weighted": frames[0].seconds is not None,
        "frame_motion_mm": motion,
    }
    return Functional(static, fit.matrix, mni, numbers)


def preprocess_visit(
    folder: Path, scans: dict[str, tuple[Path, Scan]], settings: PreprocessSettings
) -> None:
    """Write volumes, matrices, `qc.json` and `qc.png`. `scans` holds `t1`, and maybe `pet`."""
    root, source = scans["t1"]
    raw = read_volume(root, source)
    frames = read_frames(*scans["pet"], "pet") if "pet" in scans else []
    t1 = place_t88(raw) if source.geometry == PREALIGNED else process_t1(raw, settings)
    pet = process_pet(frames, t1, settings) if frames else None

    save_volume(folder / "t1_native.nii.gz", t1.head, sixteen_bit=True)
    save_volume(folder / "t1_mni.nii.gz", t1.mni)
    save_volume(folder / "mask_mni.nii.gz", t1.mni.holding(t1.mask_mni))
    _save_matrix(folder / "t1_to_mni.txt", t1.to_mni)
    rows = {"T1": (t1.head, t1.mni)}
    if pet:
        save_volume(folder / "pet_mni.nii.gz", pet.mni)
        _save_matrix(folder / "pet_to_t1.txt", pet.to_t1)
        rows["PET"] = pet.static, pet.mni
    write_json(folder / "qc.json", t1.numbers | (pet.numbers if pet else {}))
    draw_visit(folder / "qc.png", rows, t1.head.holding(t1.mask))


def _corrected(t1: Volume, field: Volume, mask: np.ndarray) -> Volume:
    data = np.zeros_like(t1.data)
    bias = resample(field, t1, where=mask).data[mask]
    data[mask] = np.maximum(t1.data[mask], 0) / np.where(bias > 0, bias, 1)
    return t1.holding(data)


def _mask_on_template(mask: Volume) -> np.ndarray:
    tight = mask.cropped(bounding_box(mask.data))
    return resample(tight, load_atlas().template, nearest=True).data > 0


def _save_matrix(path: Path, matrix: np.ndarray) -> None:
    with atomic(path) as partial:
        np.savetxt(partial, matrix, "%.8f")
