"""The step that draws a visit's QC picture."""

from collections.abc import Mapping
from pathlib import Path

from alzfuse.core.keys import Stored
from alzfuse.imaging.steps.inputs import RawScan, StoredT1, naming_scan
from alzfuse.imaging.steps.record import Record
from alzfuse.imaging.volume import load_volume

FACELESS_MM = 12  # voxels that show how a head lies, and no feature of its face


def picture_step(folder: Path, t1: StoredT1, pets: Mapping[str, tuple[RawScan, Stored]]) -> None:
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
        draw_visit(folder / "qc.png", rows, faceless=coarse)
