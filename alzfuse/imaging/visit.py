"""One visit from raw scans to MNI152 (fusion paper 3.3 and 3.4).

Transforms are fitted first and applied once, to the voxels as they came.
"""

from pathlib import Path

import numpy as np

from alzfuse.cohort.cohort import PREALIGNED, Scan
from alzfuse.core.files import atomic, write_json
from alzfuse.core.memory import naming_memory_errors
from alzfuse.imaging.anatomy.t1 import Structural, place_t88, process_t1
from alzfuse.imaging.anatomy.zones import within_skull
from alzfuse.imaging.io.reader import read_frames, read_volume
from alzfuse.imaging.pet.process import process_pet
from alzfuse.imaging.qc.picture import Row, draw_visit
from alzfuse.imaging.resample import regrid
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import save_volume

LOCATED_ALIGNMENT = 0.85  # below this, what was taken for the brain may include the face
FACELESS_MM = 12  # voxels that show how a head lies, and no feature of its face
NOT_LOCATED = {
    "error": "the brain could not be told from the rest of the head",
    "detail": "no volume is kept and the picture is coarse, since they could show the face. "
    "Check the T1's orientation, or try the other engine of preprocess.extract",
}


@naming_memory_errors("preprocessing")
def preprocess_visit(
    folder: Path,
    scans: dict[str, tuple[Path, Scan]],
    settings: PreprocessSettings,
    whole_head: bool = False,
) -> None:
    """Write volumes, matrices, `qc.json` and `qc.png`. `scans` holds `t1`, and maybe `pet`.

    No file holds the face, unless `whole_head` asks for all of the T1.
    """
    root, source = scans["t1"]
    raw = read_volume(root, source)
    frames = read_frames(*scans["pet"], "pet") if "pet" in scans else []
    t1 = place_t88(raw) if source.geometry == PREALIGNED else process_t1(raw, settings)
    if not whole_head and t1.numbers.get("t1_alignment", 1) < LOCATED_ALIGNMENT:
        _write_without_volumes(folder, t1)
        return
    pet = process_pet(frames, t1, settings) if frames else None

    mask = t1.head.with_data(t1.mask)
    kept = t1.head.data if whole_head else t1.head.data * within_skull(mask.moved(t1.to_mni))
    save_volume(folder / "t1_native.nii.gz", t1.head.with_data(kept), sixteen_bit=True)
    save_volume(folder / "t1_mni.nii.gz", t1.mni)
    save_volume(folder / "mask_mni.nii.gz", t1.mni.with_data(t1.mask_mni))
    _save_matrix(folder / "t1_to_mni.txt", t1.to_mni)
    rows = {"T1": Row(t1.head, t1.to_mni, t1.mni, mask)}
    if pet:
        save_volume(folder / "pet_mni.nii.gz", pet.mni)
        _save_matrix(folder / "pet_to_t1.txt", pet.to_t1)
        rows["PET"] = Row(pet.static, t1.to_mni @ pet.to_t1, pet.mni)
    write_json(folder / "qc.json", t1.numbers | (pet.numbers if pet else {}))
    draw_visit(folder / "qc.png", rows)


def _write_without_volumes(folder: Path, t1: Structural) -> None:
    head, mni, mask = (
        regrid(each, FACELESS_MM) for each in (t1.head, t1.mni, t1.head.with_data(t1.mask))
    )
    write_json(folder / "qc.json", t1.numbers | NOT_LOCATED)
    draw_visit(folder / "qc.png", {"T1": Row(head, t1.to_mni, mni, mask)}, faceless=True)


def _save_matrix(path: Path, matrix: np.ndarray) -> None:
    with atomic(path) as partial:
        np.savetxt(partial, matrix, "%.8f")
