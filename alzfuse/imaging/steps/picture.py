"""The step that draws a visit's QC picture."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from alzfuse.cohort.scan_settings import Reference
from alzfuse.core.keys import Stored
from alzfuse.imaging.steps.files import native_pet_file
from alzfuse.imaging.steps.inputs import RawScan, StoredT1, naming_scan
from alzfuse.imaging.steps.record import Record
from alzfuse.imaging.volume import Volume, bounding_box, load_volume

FACELESS_MM = 12  # voxels that show how a head lies, and no feature of its face


def picture_step(
    folder: Path,
    t1: StoredT1,
    pets: Mapping[str, tuple[RawScan, Stored]],
    anatomy: Stored | None,
    references: Mapping[str, Reference],
) -> None:
    """Write `qc.png`. `pets` has each PET's raw scan and its step's entry, by the scan's name."""
    from alzfuse.imaging.io.reader import read_frames
    from alzfuse.imaging.pet.frames import average_frames
    from alzfuse.imaging.qc.picture import Row, draw_visit
    from alzfuse.imaging.resample import regrid
    from alzfuse.imaging.steps.native import restore_t1

    with naming_scan(t1.source.raw, "T1"):
        native = restore_t1(t1)
        head, mni, mask = native.head, native.mni, native.head.with_data(native.mask)
        if coarse := Record.load(t1.entry.path, "t1").failed:
            head, mni, mask = (regrid(each, FACELESS_MM) for each in (head, mni, mask))
        rows = {"T1": Row(head, native.to_mni, mni, mask)}
        for name, (raw, entry) in pets.items():
            frames = [each for each in read_frames(raw.root, raw.scan, "pet") if not each.is_blank]
            rows[name.upper()] = Row(
                average_frames(frames).volume,
                native.to_mni @ Record.load(entry.path, name).matrix,
                load_volume(entry.path / f"{name}_mni.nii.gz"),
            )
        entries = {name: entry.path for name, (_, entry) in pets.items()}
        own = _own_rows(native.brain, anatomy.path, entries, references) if anatomy else {}
        draw_visit(folder / "qc.png", rows, own, faceless=coarse)


def _own_rows(
    brain: Volume, anatomy: Path, pets: Mapping[str, Path], references: Mapping[str, Reference]
) -> dict[str, np.ndarray]:
    from alzfuse.imaging.own_features import load_chain, load_labels
    from alzfuse.imaging.pet.native import load_native_pet
    from alzfuse.imaging.pet.suvr import reference_mask
    from alzfuse.imaging.qc.anatomy_picture import MAX_SUVR, pet_row, regions_row
    from alzfuse.imaging.qc.picture import SIDE

    labels, chain = load_labels(anatomy), load_chain(anatomy)
    box = bounding_box(labels.data > 0, margin=1)
    labels = labels.cropped(box)
    t1 = labels.with_data(brain.data[box] * (labels.data > 0))  # labels stop short of the face
    rows = {"Own regions": regions_row(t1, labels, chain.affine, SIDE)}
    for name, entry in pets.items():
        reference = labels.with_data(reference_mask(labels, chain, references[name]))
        pet = load_native_pet(entry / native_pet_file(name))
        title = f"{name.upper()} over the T1, SUVR 0 to {MAX_SUVR}"
        rows[title] = pet_row(t1, pet, reference, chain.affine, SIDE)
    return rows
