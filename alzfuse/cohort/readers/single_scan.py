"""A scan that is given by its path alone, with what its name and its sidecar say of it."""

import os
import re
from pathlib import Path
from typing import Any

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.pet.sidecars import read_pet, sidecar_name
from alzfuse.cohort.readers.oasis import IMAGE_KINDS
from alzfuse.cohort.scan_settings import TimingSettings
from alzfuse.core.settings import parse_settings


def is_named_as_dicom(name: str) -> bool:
    """Tell whether a name could be a DICOM file's, which often has no suffix or is a UID."""
    return bool(re.fullmatch(r"(?i)|\.(?:dcm|dicom|ima|\d+)", Path(name).suffix))


def analyze_pair(name: str) -> tuple[str, ...]:
    """Name the header and the image of an Analyze pair, given either; nothing for other files."""
    pair = f"{name[:-4]}.hdr", f"{name[:-4]}.img"
    return pair if name in pair else ()


def scan_at(path: Path) -> tuple[Path, Scan]:
    """Describe an image file, a DICOM folder or an enhanced DICOM file, as root and scan.

    The scan names its files by absolute path, so any root will do.
    """
    path = path.absolute()
    if path.is_dir():
        series = (file for file in path.rglob("*") if not file.is_dir() and file.name[0] != ".")
        return path, Scan(files=tuple(sorted(map(str, series))), dicom=True)
    if names := analyze_pair(str(path)):
        # An Analyze pair has no orientation of its own, so OASIS's are known by their names.
        pair = [name for name in names if Path(name).exists()]
        stem = path.with_suffix("").as_posix()
        kinds = (kind for _, kind, ending in IMAGE_KINDS if re.search(f"{ending}$", stem))
        return path.parent, Scan(files=tuple(pair), geometry=next(kinds, "header"))
    return path.parent, Scan(files=(str(path),), dicom=is_named_as_dicom(path.name))


def pet_at(path: Path, **timing: Any) -> tuple[Path, Scan]:
    """Describe a PET as `scan_at` does, with the timing of the sidecar of the same name.

    `timing` has keys of `TimingSettings`.
    """
    settings = parse_settings(TimingSettings, timing)
    root, scan = scan_at(path)
    name = sidecar_name(path.name)
    sidecars = [name] if not scan.dicom and os.path.lexists(root / name) else []
    pet = read_pet(root, str(path), sidecars)
    return root, pet.timed(scan, settings)
