"""Tasks for the tests, in a module that workers can import."""

import os

from alzfuse.core.errors import InputError


def square(folder, number):
    if number < 0:
        (folder / "half").write_text("written")
        raise InputError(f"{number} is negative")
    (folder / "square").write_text(str(number**2))


def threads(folder, _):
    (folder / "threads").write_text(os.environ["OMP_NUM_THREADS"])


def die(folder, _):
    os.kill(os.getpid(), 9)


def ballast(folder, size):
    (folder / "ballast").write_bytes(bytes(size))
