"""Which device a piece of work gets."""

import getpass
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout


@contextmanager
def claim_device(wanted: bool = True) -> Iterator[torch.device]:
    """Wait for a GPU that no other process has claimed, and hold it. Otherwise give the CPU."""
    if not wanted or not torch.cuda.is_available():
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


@cache
def shared_device() -> torch.device:
    """For light work, such as registration: a GPU that other workers use too, or the CPU."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cudnn.deterministic = True
    return torch.device("cuda", os.getpid() % torch.cuda.device_count())
