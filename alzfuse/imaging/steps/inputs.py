"""What a step is given: raw scans, the engines, and the entries of earlier steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from alzfuse.cohort.cohort import Scan
from alzfuse.core.errors import InputError
from alzfuse.core.keys import Stored
from alzfuse.core.memory import naming_memory_errors
from alzfuse.imaging.settings import PreprocessSettings


@dataclass(frozen=True)
class RawScan:
    """A raw scan, keyed by its content alone so that moving the download repeats nothing."""

    root: Path = field(compare=False)
    scan: Scan = field(compare=False)
    digest: str


@dataclass(frozen=True)
class T1Input:
    """A raw T1 and how it is processed.

    `programs` are the digests of external engines, and serve only the cache key. `whole_head`
    keeps the face, so it is never set for a study or any other lasting cache.
    """

    raw: RawScan
    settings: PreprocessSettings
    programs: tuple[str, ...] = ()
    whole_head: bool = False


@dataclass(frozen=True)
class StoredT1:
    """A T1's input and its step's entry, from which a later step restores the native volumes."""

    source: T1Input
    entry: Stored


@contextmanager
def naming_scan(raw: RawScan, modality: str) -> Iterator[None]:
    """Add the scan's path to errors that stop the run, such as a lack of memory."""
    try:
        with naming_memory_errors("preprocessing"):
            yield
    except InputError as error:
        path = raw.root / raw.scan.files[0]
        raise type(error)(f"{error}\nThe visit's {modality} is {path}") from None
