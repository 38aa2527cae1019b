"""Every visit of a cohort, preprocessed through the cache. A bad scan stops only its own visit."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from alzfuse.cohort.cohort import Cohort, Scan
from alzfuse.core.cache import Cache, Task
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json
from alzfuse.core.memory import OutOfMemoryError
from alzfuse.core.pool import WORKER_MEMORY, gpu_sharers, worker_count
from alzfuse.core.resources import GB
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.engines.programs import program_digests
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import ScanError

SYNTHSTRIP_MEMORY = 6 * GB  # beside the worker that calls it


@dataclass(frozen=True)
class RawScan:
    """Known by its content alone, so that moving the download repeats nothing."""

    root: Path = field(compare=False)
    scan: Scan = field(compare=False)
    digest: str


def preprocess_cohort(
    cohort: Cohort, root: Path, settings: PreprocessSettings, cache: Cache
) -> dict[str, Path]:
    """The cache entry of each visit, but for those that ran out of memory."""
    if not cohort.scans:
        return {}
    programs = program_digests(settings)
    load_atlas()  # built once, before the workers all want it
    tasks = {
        visit: Task(
            _preprocess,
            {m: RawScan(root, s, s.digest) for m, s in scans.items()},
            settings,
            programs,
        )
        for visit, scans in cohort.scans.items()
    }
    unfinished = set()
    try:
        cache.map(list(tasks.values()), "visits", partial(most_workers, settings))
    except OutOfMemoryError:
        unfinished = {task.key for task in cache.lacks(tasks.values())}
    return {v: cache.folder(task.key) for v, task in tasks.items() if task.key not in unfinished}


def most_workers(settings: PreprocessSettings) -> int:
    extra = SYNTHSTRIP_MEMORY if settings.extract == "synthstrip" else 0
    workers = worker_count(WORKER_MEMORY + extra)
    return min(workers, gpu_sharers() or workers)


def _preprocess(
    folder: Path, scans: dict[str, RawScan], settings: PreprocessSettings, programs: list[str]
) -> None:
    """`programs` is here only to enter the cache key."""
    from alzfuse.imaging.visit import preprocess_visit

    sources = {name: (raw.root, raw.scan) for name, raw in scans.items()}
    try:
        preprocess_visit(folder, sources, settings)
    except ScanError as error:
        write_json(folder / "qc.json", {"error": error.reason, "detail": error.detail})
    except InputError as error:  # no verdict on the scans, so nothing is kept
        root, t1 = sources["t1"]
        raise type(error)(f"{error}\nThe visit's T1 is {root / t1.files[0]}") from None
