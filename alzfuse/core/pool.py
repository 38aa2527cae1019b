"""Where work runs: local processes, or a Dask cluster. That is environment, never params."""

import ctypes
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any

from alzfuse.core.errors import InputError
from alzfuse.core.memory import Job, OutOfMemoryError, completes
from alzfuse.core.process import WORKER_ENVIRONMENT, exit_with_parent, start_and_exit_quickly
from alzfuse.core.progress import EpochCounts, log, progress
from alzfuse.core.resources import GB, usable_cores, usable_memory

Cap = Callable[[], int | None]
WORKER_MEMORY = 2.5 * GB
SHARER_MEMORY = 2 * GB
_WARM_POOLS: dict[int, Any] = {}  # at most one, by its size


def run_all(
    jobs: Sequence[Job], what: str, most_workers: Cap = lambda: None, training: EpochCounts = list
) -> None:
    """Run jobs for their effects, each on one thread so that results never depend on the pool.

    A job that lacks memory stops no other. It is tried again alone, and only then reported.
    """
    if not jobs:
        return
    if scheduler := os.environ.get("ALZFUSE_SCHEDULER"):
        from alzfuse.core.cluster import run_on_cluster

        run = partial(run_on_cluster, scheduler=scheduler)
    else:
        workers = worker_count()
        run = partial(_run_locally, workers=min(workers, most_workers() or workers))
    with progress(what, len(jobs), training) as advance:

        def unfinished(batch: Sequence[Job]) -> Iterator[Job]:
            for job, completed in run(batch):
                if completed:
                    advance()
                else:
                    yield job

        retries = []
        for job in unfinished(jobs):
            log(f"{what}: an item was killed or lacked memory, and will be tried alone")
            retries.append(job)
        failed = [job for retry in retries for job in unfinished([retry])]
    if failed:
        raise OutOfMemoryError(
            f"{what}: {len(failed)} of {len(jobs)} items ran out of memory or were killed, even "
            "alone. The others are finished and kept: run again where workers have more memory"
        )


def worker_count(memory_each: float = WORKER_MEMORY) -> int:
    """`ALZFUSE_WORKERS`, or as many as the cores and the memory allow."""
    if given := os.environ.get("ALZFUSE_WORKERS"):
        if not given.isdecimal() or int(given) < 1:
            raise InputError(f"ALZFUSE_WORKERS should be a whole number from 1, got {given!r}")
        return int(given)
    return max(1, min(usable_cores(), int(usable_memory() / memory_each)))


def gpu_count() -> int | None:
    """For work that claims a GPU: more workers would only wait. None without one."""
    return len(_gpu_memories()) or None


def gpu_sharers() -> int | None:
    """For light work that shares the GPUs: as many workers as their memory holds."""
    memories = _gpu_memories()
    return len(memories) * max(min(memories) // SHARER_MEMORY, 1) if memories else None


def _gpu_memories() -> list[int]:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:  # no driver, which torch would take over a second to tell us
        return []
    cuda = import_module("torch").cuda  # by name, to keep its version out of unrelated cache keys
    return [cuda.get_device_properties(gpu).total_memory for gpu in range(cuda.device_count())]


def new_pool(size: int) -> Any:
    """Start a pool of one-thread workers, which end with this process.

    It is not loky's reusable pool, which the caller's own joblib shares.
    """
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        size, env=WORKER_ENVIRONMENT, initializer=_start_worker, initargs=(os.getpid(),), timeout=60
    )


def stop_workers() -> None:
    """End the workers that the last batch left warm."""
    while _WARM_POOLS:
        _WARM_POOLS.popitem()[1].shutdown()


def _start_worker(parent: int) -> None:
    from joblib.externals.loky import process_executor

    # loky takes a worker that has grown by 300 MB, as ours do, for a leak, and starts a new one.
    # It has no argument or environment variable for that limit.
    process_executor._MAX_MEMORY_LEAK_SIZE = 2 * WORKER_MEMORY
    exit_with_parent(parent)
    start_and_exit_quickly()


def _block_ctrl_c() -> None:
    """Workers that this thread starts inherit the block, so they print no traceback."""
    resource_tracker.ensure_running()  # its start would lift the block
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _run_locally(jobs: Sequence[Job], workers: int) -> Iterator[tuple[Job, bool]]:
    """Yield each job, and whether it completed."""
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    waiting = dict(enumerate(jobs))
    while waiting:
        try:
            for number, completed in _run_in_pool(dict(waiting), workers):
                yield waiting.pop(number), completed
        except TerminatedWorkerError:
            # One death ends the whole pool. Jobs start in order, so these were the ones running.
            yield from ((waiting.pop(number), False) for number in list(waiting)[:workers])
            workers = max(1, 3 * workers // 4)


def _warm_pool(needed: int, allowed: int) -> Any:
    """The last call's pool if its size suits: workers take seconds to import their libraries."""
    for size, pool in _WARM_POOLS.items():
        if needed <= size <= allowed:
            return pool
    stop_workers()
    # A pool even for one worker: thread counts can only be fixed before the libraries load.
    _WARM_POOLS[needed] = new_pool(needed)
    return _WARM_POOLS[needed]


def _run_in_pool(jobs: dict[int, Job], workers: int) -> Iterator[tuple[int, bool]]:
    pool = _warm_pool(min(workers, len(jobs)), workers)
    first, *others = jobs
    try:
        # The first job starts the workers. In a thread, since Ctrl-C must not cut that short.
        with ThreadPoolExecutor(1, initializer=_block_ctrl_c) as starter:
            futures = {starter.submit(pool.submit, completes, jobs[first]).result(): first}
        futures |= {pool.submit(completes, jobs[number]): number for number in others}
        for future in as_completed(futures):
            yield futures[future], future.result()
    except BaseException:
        _WARM_POOLS.clear()
        with pool._work_ids.mutex:  # or loky's thread looks up the jobs that it has just dropped
            pool._work_ids.queue.clear()
        pool.shutdown(kill_workers=True)
        raise
