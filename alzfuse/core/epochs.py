"""How far a fit has trained, told to the process that waits for it.

The count goes through a file in the fit's unfinished cache entry, which reaches that process from
a local worker and from a cluster's alike.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from alzfuse.core.files import read_json, write_json

FILE = "epochs.json"


@dataclass
class Epochs:
    """Epochs summed over a fit's networks. Early stopping can end it before `most` are done."""

    done: int = 0
    most: int = 0


_current: ContextVar[tuple[Path, Epochs] | None] = ContextVar("epochs", default=None)


@contextmanager
def counting_epochs(folder: Path) -> Iterator[None]:
    """Count the block's epochs in a file in `folder`. A nested block adds to the outer count."""
    token = _current.set(_current.get() or (folder / FILE, Epochs()))
    try:
        yield
    finally:
        _current.reset(token)
        (folder / FILE).unlink(missing_ok=True)


def expect_epochs(most: int) -> None:
    if current := _current.get():
        current[1].most += most


def count_epoch() -> None:
    if current := _current.get():
        file, epochs = current
        epochs.done += 1
        write_json(file, [epochs.done, max(epochs.most, epochs.done)])


def read_epochs(folder: Path) -> Epochs | None:
    """None unless a network is training there."""
    try:
        return Epochs(*read_json(folder / FILE))
    except OSError:
        return None
