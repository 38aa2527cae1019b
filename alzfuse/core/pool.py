"""Where work runs: local processes, or a Dask cluster. That is environment, never params."""

import ctypes
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any

import psutil
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from alzfuse.core.errors import InputError
from alzfuse.core.process import WORKER_ENVIRONMENT, exit_with_parent

Job = Callable[[], Any]
Cap = Callable[[], int | None]
WORKER_MEMORY = 2.5 * 2**30
SHARER_MEMORY = 2 * 2**30


def run_all(jobs: Sequence[Job], what: str, most_workers: Cap = lambda: None) -> None:
    """Run jobs for their effects, each on one thread so that results never depend on the pool."""
    if not jobs:
        return
    if scheduler := os.environ.get("ALZFUSE_SCHEDULER"):
        from alzfuse.core.cluster import run_on_cluster

        finished = run_on_cluster(jobs, scheduler)
    else:
        finished = _run_locally(jobs, min(worker_count(), most_workers() or len(jobs), len(jobs)))
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        line = bar.add_task(what, total=len(jobs))
        for count in finished:
            bar.advance(line, count)


def worker_count() -> int:
    """`ALZFUSE_WORKERS`, or as many as the cores and the memory allow."""
    if given := os.environ.get("ALZFUSE_WORKERS"):
        if not given.isdecimal() or int(given) < 1:
            raise InputError(f"ALZFUSE_WORKERS should be a whole number from 1, got {given!r}")
        return int(given)
    from joblib import cpu_count

    return max(1, min(cpu_count(), int(psutil.virtual_memory().total / WORKER_MEMORY)))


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


def _start_worker(parent: int) -> None:
    from joblib.externals.loky import process_executor

    # loky takes a worker that has grown by 300 MB, as ours do, for a leak, and starts a new one.
    process_executor._MAX_MEMORY_LEAK_SIZE = 2 * WORKER_MEMORY
    exit_with_parent(parent)


def _deaf_to_ctrl_c() -> None:
    """Processes that this thread starts stay deaf: we end them, and they print no traceback."""
    resource_tracker.ensure_running()  # its start would lift the block
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _run_locally(jobs: Sequence[Job], workers: int) -> Iterator[int]:
    from joblib.externals.loky import get_reusable_executor
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    # A pool even for one worker: thread counts can only be fixed before the libraries load.
    pool = get_reusable_executor(
        workers,
        env=WORKER_ENVIRONMENT,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        timeout=60,
    )
    try:
        # The first job starts the workers. In a thread, since Ctrl-C must not cut that short.
        with ThreadPoolExecutor(1, initializer=_deaf_to_ctrl_c) as starter:
            first = starter.submit(pool.submit, jobs[0]).result()
        for future in as_completed([first, *(pool.submit(job) for job in jobs[1:])]):
            future.result()
            yield 1
    except TerminatedWorkerError:
        raise InputError(
            "a worker was killed, most often for lack of memory. Finished items are kept: "
            "run again, with a lower ALZFUSE_WORKERS if it recurs"
        ) from None
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
