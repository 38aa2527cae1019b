"""How a PET becomes SUVR: its reference region, its resolution, and the user's own scales."""

import base64
import zlib
from collections.abc import Mapping
from typing import Self

import numpy as np

from alzfuse.cohort.scan_settings import Fwhm, Reference
from alzfuse.core.settings import Settings

REFERENCE_WORDS = {
    "inferior_cerebellum": "the person's own grey matter of the inferior cerebellum",
    "whole_cerebellum": "the whole cerebellum",
    "cerebellar_grey": "the person's own grey matter of the cerebellum",
    "pons": "the pons",
}


class PackedMask(Settings):
    """A mask on its own grid, as text, so that it can travel in JSON."""

    shape: tuple[int, int, int]
    affine: tuple[tuple[float, ...], ...]
    bits: str

    @classmethod
    def of(cls, mask: np.ndarray, affine: np.ndarray) -> Self:
        """Pack a 3D boolean array."""
        bits = base64.b64encode(zlib.compress(np.packbits(mask).tobytes())).decode()
        return cls(shape=mask.shape, affine=affine.tolist(), bits=bits)

    def unpacked(self) -> np.ndarray:
        """Return the boolean array."""
        packed = np.frombuffer(zlib.decompress(base64.b64decode(self.bits)), np.uint8)
        return np.unpackbits(packed, count=int(np.prod(self.shape))).reshape(self.shape).view(bool)


class Scale(Settings):
    """`slope` times the SUVR of `target` over `reference`, plus `intercept`."""

    target: PackedMask
    reference: PackedMask
    slope: float
    intercept: float


class PetMeasure(Settings):
    """What is measured on one PET. Without `fwhm` there is no partial-volume correction."""

    reference: Reference = "inferior_cerebellum"
    fwhm: Fwhm | None = None
    scales: dict[str, Scale] = {}  # noqa: RUF012


def further_references(measures: Mapping[str, PetMeasure]) -> dict[str, Reference]:
    """Give each further PET's reference. In the atlas's regions, that of `pet` is fixed."""
    return {name: measure.reference for name, measure in measures.items() if name != "pet"}
