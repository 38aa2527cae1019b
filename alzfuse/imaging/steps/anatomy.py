"""The step that warps a processed T1 to the template and finds the person's own regions."""

from pathlib import Path

from alzfuse.imaging.settings import WarpEngine
from alzfuse.imaging.steps.files import GREY_FILE, LABELS_FILE, WARP_FILE
from alzfuse.imaging.steps.inputs import StoredT1, naming_scan
from alzfuse.imaging.steps.record import Record
from alzfuse.imaging.volume import save_volume


def anatomy_step(folder: Path, t1: StoredT1, engine: WarpEngine) -> None:
    """Write the labels, the warp, the modulated grey matter and their record."""
    from alzfuse.imaging.anatomy.own import find_anatomy
    from alzfuse.imaging.qc.anatomy_measures import anatomy_measures
    from alzfuse.imaging.steps.native import restore_t1

    with naming_scan(t1.source.raw, "T1"):
        native = restore_t1(t1)
        anatomy = find_anatomy(native.brain, native.mask, native.to_mni, engine)
        save_volume(folder / LABELS_FILE, anatomy.labels)
        save_volume(folder / GREY_FILE, anatomy.grey, sixteen_bit=True)
        anatomy.chain.warp.save(folder / WARP_FILE)
        Record({"warped_by": engine} | anatomy_measures(anatomy), native.to_mni).save(
            folder, "anatomy"
        )
