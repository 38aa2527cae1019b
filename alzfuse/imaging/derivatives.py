"""One preprocessed visit, under BIDS's names and in forms that other programs read."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import from_matvec

from alzfuse.cohort.pet_measures import PetMeasure
from alzfuse.core.files import write_json
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.own_features import load_chain, load_labels
from alzfuse.imaging.pet.native import load_native_pet
from alzfuse.imaging.pet.suvr import MIN_COVERED, reference_mask
from alzfuse.imaging.resample import resample
from alzfuse.imaging.steps.files import GREY_FILE, LABELS_FILE, native_pet_file
from alzfuse.imaging.volume import FLIP_RAS_LPS, Volume, move_points, save_volume

SPACE = "MNI152NLin6Asym"  # FSL's MNI152
FIELD_MM = 2
COPIED = {
    "t1_native.nii.gz": "desc-brain_T1w",
    LABELS_FILE: "dseg",
    GREY_FILE: f"space-{SPACE}_label-GM_desc-modulated_probseg",
}


def write_visit(visit: Path, folder: Path, pets: Mapping[str, tuple[str, PetMeasure]]) -> None:
    """Write into a session's `folder`. `pets` has each PET's name and measure, by its tracer."""

    def named(kind: str, name: str) -> Path:
        (folder / kind).mkdir(parents=True, exist_ok=True)
        return folder / kind / f"{folder.parent.name}_{folder.name}_{name}"

    for file, name in COPIED.items():
        shutil.copyfile(visit / file, named("anat", f"{name}.nii.gz"))
    write_json(named("anat", "desc-brain_T1w.json"), {"SkullStripped": True})

    # As in ANTs, the transform that moves an image one way moves points the other.
    labels, chain = load_labels(visit), load_chain(visit)
    grid, points = _covering(labels)
    _save_field(
        named("anat", f"from-{SPACE}_to-T1w_mode-image_xfm.nii.gz"), grid, chain(points) - points
    )
    grid, points = _covering(load_atlas().template)
    native = move_points(np.linalg.inv(chain.affine), chain.warp.undo(points))
    _save_field(named("anat", f"from-T1w_to-{SPACE}_mode-image_xfm.nii.gz"), grid, native - points)

    for tracer, (name, measure) in pets.items():
        pet = load_native_pet(visit / native_pet_file(name))
        uptake = resample(pet, labels, outside=np.nan).data
        reference = uptake[reference_mask(labels, chain, measure.reference)]
        if np.isfinite(reference).mean() <= MIN_COVERED or (level := np.nanmean(reference)) <= 0:
            continue  # it has no SUVR among the features either
        stem = f"trc-{tracer}_space-T1w_desc-suvr_pet"
        save_volume(named("pet", f"{stem}.nii.gz"), labels.with_data(np.nan_to_num(uptake / level)))
        facts = {"Units": "SUVR", "ReferenceRegion": measure.reference, "SkullStripped": False}
        write_json(named("pet", f"{stem}.json"), facts)


def _covering(volume: Volume) -> tuple[Volume, np.ndarray]:
    """A grid that holds all of a 1 mm volume, and its points. ANTs moves nothing beyond it."""
    shape = np.array(volume.data.shape) // FIELD_MM + 1
    grid = Volume(np.ones(shape, bool), volume.affine @ from_matvec(FIELD_MM * np.eye(3)))
    return grid, grid.points(grid.data)


def _save_field(path: Path, grid: Volume, shifts: np.ndarray) -> None:
    """Write ITK's displacement field: vectors in LPS, along a fifth axis."""
    vectors = (shifts * FLIP_RAS_LPS.diagonal()[:3]).reshape(*grid.data.shape, 1, 3)
    image = nib.Nifti1Image(vectors.astype(np.float32), grid.affine)
    image.set_qform(grid.affine, "scanner")
    image.header.set_intent("vector")
    image.to_filename(path)
