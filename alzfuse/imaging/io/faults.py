"""Tells a broken scan from a passing failure. Only the first is a `ScanError`, which is cached."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alzfuse.core.errors import InputError
from alzfuse.imaging.volume import ScanError
from alzfuse.tables.unfetched import refuse_unfetched

IMAGE_SUFFIX = re.compile(r"(?i)\.(?:nii|mgz|mgh|hdr|img)(?:\.gz|\.bz2|\.zst)?$")
NO_KNOWN_FORMAT = "the scan is neither NIfTI, MGZ nor DICOM"


def first_bytes(file: Path) -> bytes:
    """Read a file's start, and name it if unreadable: nibabel would call that corrupt."""
    refuse_unfetched(file, str(file))
    try:
        with file.open("rb") as opened:
            return opened.read(132)
    except (FileNotFoundError, PermissionError):
        raise InputError(
            f"{file} is missing or unreadable. Preprocessing needs the raw data: link or mount it, "
            "and run again"
        ) from None


@contextmanager
def naming_corrupt_file(name: str, broken: tuple[type[Exception], ...]) -> Iterator[None]:
    """Turn a library's complaint about the file `name` into a `ScanError`.

    `broken` are the errors by which that library says that a file's content is wrong.
    """
    caught: tuple[type[Exception], ...] = (*broken, OSError)
    try:
        yield
    except caught as error:
        if passing := _passing_failure(error):
            raise passing from None
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise ScanError("the file is corrupt, cut short or no image", f"{name}: {cause}") from None


def _passing_failure(error: BaseException | None) -> BaseException | None:
    """Find a lack of memory or a system error (it has an errno), which libraries may wrap."""
    while error is not None:
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
            return error
        error = error.__cause__ or error.__context__
    return None
