"""A scan that is given by its path alone, with what its name and its sidecar say of it."""

import re
from pathlib import Path

from alzfuse.cohort.bids_images import frame_seconds, read_sidecar
from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.oasis import IMAGE_KINDS


def scan_at(path: Path, pet_minutes: tuple[float, float] | None = None) -> tuple[Path, Scan]:
    """An image file, or a folder with one DICOM series, as a root and a scan.

    The scan names its files by absolute path, so any root will do.
    """
    path = path.absolute()
    if path.is_dir():
        series = (file for file in path.rglob("*") if file.is_file() and file.name[0] != ".")
        return path, Scan(files=tuple(sorted(map(str, series))), dicom=True)
    if path.suffix in (".hdr", ".img"):
        # An Analyze pair has no orientation of its own, so OASIS's are known by their names.
        pair = [str(file) for kind in (".hdr", ".img") if (file := path.with_suffix(kind)).exists()]
        stem = path.with_suffix("").as_posix()
        kinds = (kind for _, kind, ending in IMAGE_KINDS if re.search(f"{ending}$", stem))
        return path.parent, Scan(files=tuple(pair), geometry=next(kinds, "header"))
    sidecar = path.with_name(path.name.removesuffix(".gz")).with_suffix(".json")
    said = read_sidecar(path.parent, [sidecar.name] if sidecar.is_file() else [], path.name)
    seconds = frame_seconds(path.name, said, pet_minutes)
    return path.parent, Scan(files=(str(path),), frame_seconds=seconds)
