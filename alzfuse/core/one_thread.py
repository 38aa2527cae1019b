"""One call on one thread, from a process whose libraries may have loaded with many."""

import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from multiprocessing import current_process, parent_process
from pathlib import Path
from typing import Any, TypeVar

from alzfuse.core.memory import OutOfMemoryError
from alzfuse.core.pool import new_pool
from alzfuse.core.process import ONE_THREAD

T = TypeVar("T")
# Workers take seconds to import their libraries, so a loop over people keeps one. It ends by itself
# after a minute without work. It has the folder and the environment that it started with.
_IDLE_POOLS: dict[object, list[Any]] = defaultdict(list)


def on_one_thread(job: Callable[[], T]) -> T:
    """Return the result of `job`, rounded as in a study's workers.

    ITK's number of threads is fixed once for a process, so this starts another unless ours is set
    to one thread already, or is a daemon and may start none.
    """
    if ONE_THREAD.items() <= os.environ.items() or current_process().daemon:
        return job()
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    idle = _IDLE_POOLS[os.getpid(), Path.cwd(), frozenset(os.environ.items())]
    pool, keep = _working_pool(idle), False
    try:
        result = pool.submit(job).result()
        keep = parent_process() is None  # a child would wait for it before exiting
        return result
    except TerminatedWorkerError:
        raise OutOfMemoryError("the worker was killed. Run again with more memory") from None
    finally:
        if keep:
            idle.append(pool)
        else:
            pool.shutdown(kill_workers=True)


def _working_pool(idle: list[Any]) -> Any:
    """Take an idle pool, unless its worker has died meanwhile, as by Ctrl-C at the prompt."""
    try:
        (pool := idle.pop()).submit(os.getpid).result()
    except (IndexError, BrokenExecutor):
        return new_pool(1)
    return pool
