"""One call on one thread, from a process whose libraries may have loaded with many."""

import os
from collections.abc import Callable
from multiprocessing import current_process
from typing import TypeVar

from alzfuse.core.memory import OutOfMemoryError
from alzfuse.core.pool import new_pool
from alzfuse.core.process import ONE_THREAD

T = TypeVar("T")


def on_one_thread(job: Callable[[], T]) -> T:
    """Return the result of `job`, rounded as in a study's workers.

    ITK's number of threads is fixed once for a process, so this starts another unless ours is set
    to one thread already, or is a daemon and may start none.
    """
    if ONE_THREAD.items() <= os.environ.items() or current_process().daemon:
        return job()
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    pool = new_pool(1)
    try:
        return pool.submit(job).result()
    except TerminatedWorkerError:
        raise OutOfMemoryError("the worker was killed. Run again with more memory") from None
    finally:
        pool.shutdown(kill_workers=True)
