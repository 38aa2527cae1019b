"""One piece of work per GPU at a time, among all processes of a machine."""

import getpass
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout


@contextmanager
def claim_device() -> Iterator[torch.device]:
    """Wait for a free GPU and hold it; on a machine without one, the CPU."""
    if not torch.cuda.is_available():
        yield torch.device("cpu")
        return
    for index in cycle(range(torch.cuda.device_count())):
        name = f"alzfuse-{getpass.getuser()}-{torch.cuda.get_device_properties(index).uuid}.lock"
        lock = FileLock(Path(tempfile.gettempdir()) / name, is_singleton=True)
        try:
            lock.acquire(blocking=False)
            break
        except Timeout:
            time.sleep(0.05)
    try:
        with torch.cuda.device(index):
            yield torch.device("cuda", index)
    finally:
        torch.cuda.empty_cache()
        lock.release()
