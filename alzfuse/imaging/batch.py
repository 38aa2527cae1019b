"""Every visit of a cohort, preprocessed through the cache. A bad scan stops only its own visit."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.cache import Cache, Task
from alzfuse.core.memory import OutOfMemoryError
from alzfuse.core.pool import WORKER_MEMORY, gpu_sharers, worker_count
from alzfuse.core.resources import GB
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.steps.inputs import RawScan
from alzfuse.imaging.visit import preprocess_visits

SYNTHSTRIP_MEMORY = 6 * GB  # beside the worker that calls it


def preprocess_cohort(
    cohort: Cohort, root: Path, settings: PreprocessSettings, cache: Cache
) -> dict[str, Path]:
    """Preprocess the scans under `root`, and return each visit's cache entry.

    A visit that ran out of memory is left out of the result.
    """
    if not cohort.scans:
        return {}
    load_atlas()  # built once, before the workers all want it

    def run(tasks: Mapping[str, Task], what: str) -> dict[str, Path]:
        unfinished = set()
        try:
            cache.map(list(tasks.values()), what, partial(most_workers, settings))
        except OutOfMemoryError:
            unfinished = {task.key for task in cache.lacks(tasks.values())}
        return {v: cache.folder(t.key) for v, t in tasks.items() if t.key not in unfinished}

    scans = {
        visit: {name: RawScan(root, scan, scan.digest) for name, scan in own.items()}
        for visit, own in cohort.scans.items()
    }
    return preprocess_visits(scans, settings, run, cohort.description.measures)


def most_workers(settings: PreprocessSettings) -> int:
    """Return how many workers the memory and the GPUs allow with these engines."""
    extra = SYNTHSTRIP_MEMORY if settings.extract == "synthstrip" else 0
    workers = worker_count(WORKER_MEMORY + extra)
    return min(workers, gpu_sharers() or workers)
