"""The header of each slice in a DICOM file, whether it holds one slice or, if enhanced, many."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pydicom
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.multival import MultiValue

from alzfuse.imaging.io.faults import first_bytes, naming_corrupt_file

# Where enhanced DICOM keeps what a classic file has at its top level.
GROUPS = (
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "PixelMeasuresSequence",
    "PixelValueTransformationSequence",
    "FrameContentSequence",
    "MREchoSequence",
    "MRImageFrameTypeSequence",
)
TIME_ORDER_TAGS = (
    "TemporalPositionIndex",
    "FrameReferenceTime",
    "FrameAcquisitionDateTime",
    "AcquisitionDate",
    "AcquisitionTime",
    "ImageIndex",
    "InstanceNumber",
)
BROKEN = (
    InvalidDicomError,
    BytesLengthException,
    struct.error,
    zlib.error,
    EOFError,
    NotImplementedError,
    AttributeError,
    KeyError,
    IndexError,
    TypeError,
    ValueError,
)


@contextmanager
def parsing(file: Path) -> Iterator[None]:
    """Name a corrupt `file`, and silence pydicom's warnings, which most real files cause."""
    with naming_corrupt_file(file.name, BROKEN), warnings.catch_warnings(action="ignore"):
        yield


@dataclass(frozen=True, eq=False)
class Slice:
    """The header of one DICOM slice.

    `groups` are the functional groups of frame `index`, if the file is enhanced.
    """

    file: Path
    header: pydicom.Dataset
    index: int = 0
    groups: tuple[pydicom.Dataset, ...] = ()

    def get(self, *keywords: str) -> Any:
        """Return the value of the first of these tags that has one, or None."""
        for keyword in keywords:
            for source in (*self.groups, self.header):
                if keyword in source:
                    with parsing(self.file):
                        value = source[keyword].value
                    if value is not None and value != "":
                        return value
        return None

    def values(self, *keywords: str) -> list[Any]:
        """Return what `get` does, as a list."""
        value = self.get(*keywords)
        return (
            list(value) if isinstance(value, MultiValue | list) else [value] * (value is not None)
        )

    def numbers(self, *keywords: str) -> list[float]:
        """Return what `get` does, as a list of numbers."""
        try:
            numbers = [float(value) for value in self.values(*keywords)]
        except (TypeError, ValueError):
            return []
        return numbers if all(map(math.isfinite, numbers)) else []

    def number(self, *keywords: str) -> float | None:
        """Return the first of `numbers`, or None."""
        return next(iter(self.numbers(*keywords)), None)

    @property
    def identity(self) -> tuple[object, ...]:
        """The key that copies of a slice share. Anonymisers can give all files one UID."""
        position = tuple(self.numbers("ImagePositionPatient"))
        return self.get("SOPInstanceUID") or self.file, self.index, position, self.order

    @cached_property
    def order(self) -> tuple[float, ...]:
        """The key that sorts the slices of one position by time."""
        return *(self.number(keyword) or 0 for keyword in TIME_ORDER_TAGS), self.index


def read_slices(file: Path) -> list[Slice]:
    """Read a file's slice headers. One that is no DICOM image, such as a DICOMDIR, has none."""
    start = first_bytes(file)
    if start[128:] != b"DICM" and start[:2] not in (b"\x02\x00", b"\x08\x00"):
        if file.suffix.lower() in (".dcm", ".ima"):
            with parsing(file):
                raise InvalidDicomError("it does not start as DICOM does")
        return []
    with parsing(file):
        header = pydicom.dcmread(file, defer_size=4096, force=True)
        if "PixelData" not in header:
            kind = header.file_meta.get("MediaStorageSOPClassUID")
            if kind is None or "Image Storage" in kind.name:
                raise EOFError("it ends before its pixels")
            return []
        if "PerFrameFunctionalGroupsSequence" not in header:
            return [Slice(file, header)]
        shared = header.get("SharedFunctionalGroupsSequence") or ()
        return [
            Slice(file, header, index, tuple(_groups(own, *shared)))
            for index, own in enumerate(header.PerFrameFunctionalGroupsSequence)
        ]


def _groups(*sources: pydicom.Dataset) -> Iterator[pydicom.Dataset]:
    return (item for source in sources for name in GROUPS for item in source.get(name) or ())
