"""Tasks for the tests, in a module that workers can import."""

import os
import resource
import time
from contextlib import contextmanager

import psutil

from alzfuse.core.epochs import count_epoch, expect_epochs
from alzfuse.core.errors import InputError


def square(folder, number):
    if number < 0:
        (folder / "half").write_text("written")
        raise InputError(f"{number} is negative")
    (folder / "square").write_text(str(number**2))


def threads(folder, _):
    (folder / "threads").write_text(os.environ["OMP_NUM_THREADS"])


def process_id(folder, _):
    (folder / "id").write_text(str(os.getpid()))


def die(folder, _):
    os.kill(os.getpid(), 9)


@contextmanager
def spare_memory(size):
    """Let this process grow by no more than `size` bytes."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def gorge(folder, _):
    with spare_memory(2**26):
        bytes(2**32)


def ballast(folder, size):
    (folder / "ballast").write_bytes(bytes(size))


def train_slowly(folder, epochs):
    expect_epochs(2 * epochs)
    for _ in range(epochs):
        count_epoch()
        time.sleep(0.2)
    (folder / "weights").write_text("")
