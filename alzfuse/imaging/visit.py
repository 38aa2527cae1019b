"""One visit from raw scans to MNI152 (fusion paper 3.3 and 3.4).

Transforms are fitted first and applied once, to the voxels as they came.
"""

from pathlib import Path

import numpy as np

from alzfuse.cohort.cohort import PREALIGNED, Scan
from alzfuse.core.files import atomic, write_json
from alzfuse.imaging.pet import process_pet
from alzfuse.imaging.picture import draw_visit
from alzfuse.imaging.reader import read_frames, read_volume
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.t1 import place_t88, process_t1
from alzfuse.imaging.volume import save_volume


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


def _save_matrix(path: Path, matrix: np.ndarray) -> None:
    with atomic(path) as partial:
        np.savetxt(partial, matrix, "%.8f")
