"""Every visit of a cohort, preprocessed through the cache. A bad scan stops only its own visit."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from alzfuse.cohort.cohort import Cohort, Scan
from alzfuse.core.cache import Cache, Task
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json
from alzfuse.core.pool import gpu_sharers
from alzfuse.imaging.atlas import load_atlas
from alzfuse.imaging.programs import program_digests
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import ScanError


@dataclass(frozen=True)
class RawScan:
    """Known by its content alone, so that moving the download repeats nothing."""

    root: Path = field(compare=False)
    scan: Scan = field(compare=False)
    digest: str


def preprocess_cohort(
    cohort: Cohort, root: Path, settings: PreprocessSettings, cache: Cache
) -> dict[str, Path]:
    """Each visit's cache entry."""
    if not cohort.scans:
        return {}
    programs = program_digests(settings)
    load_atlas()  # built once, before the workers all want it
    tasks = [
        Task(
            _preprocess,
            {m: RawScan(root, s, s.digest) for m, s in scans.items()},
            settings,
            programs,
        )
        for scans in cohort.scans.values()
    ]
    entries = cache.map(tasks, "visits", gpu_sharers)
    return dict(zip(cohort.scans, entries, strict=True))


def _preprocess(
    folder: Path, scans: dict[str, RawScan], settings: PreprocessSettings, programs: list[str]
) -> None:
    """`programs` is here only to enter the cache key."""
    from alzfuse.imaging.visit import preprocess_visit

    try:
        preprocess_visit(
            folder, {name: (raw.root, raw.scan) for name, raw in scans.items()}, settings
        )
    except ScanError as error:
        # nibabel and dcm2niix call an absent file corrupt, and that verdict would be kept for good.
        for file in (raw.root / name for raw in scans.values() for name in raw.scan.files):
            if not os.access(file, os.R_OK):
                raise InputError(
                    f"{file} is missing or unreadable. Preprocessing needs the raw data: "
                    "link or mount it, and run again"
                ) from None
        write_json(folder / "qc.json", {"error": error.reason, "detail": error.detail})
