"""Running out of memory, which each library reports in its own way."""

import errno
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from alzfuse.core.errors import InputError

Job = Callable[[], Any]
# In a RuntimeError: torch on the CPU and on a GPU, ITK, and C++ itself.
NO_MEMORY = re.compile("allocate memory|not enough memory|out of memory|bad_alloc")


class OutOfMemoryError(InputError):
    """A lack of memory. That is no fault of the data, so it is never cached as a failed item."""


@contextmanager
def naming_memory_errors(what: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, OSError, RuntimeError) as error:
        if (
            isinstance(error, MemoryError)
            or getattr(error, "errno", None) == errno.ENOMEM
            or (isinstance(error, RuntimeError) and NO_MEMORY.search(str(error)))
        ):
            raise OutOfMemoryError(f"{what} ran out of memory. Run again with more") from None
        raise


def completes(job: Job) -> bool:
    """Run a job, and say whether it had the memory to finish."""
    try:
        with naming_memory_errors("a job"):
            job()
    except OutOfMemoryError:
        return False
    return True
