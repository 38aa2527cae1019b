"""A preprocessed scan as a network's input. Scanner gain changes none of it."""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from alzfuse.models.transform import InputTransform, Modality, clipped_suvr

Side = Annotated[int, Field(ge=8, le=256)]
Shape = tuple[Side, Side, Side]
Box = tuple[slice, ...]

T1_PERCENTILES = (0.5, 99.5)


def normalised(scan: Path, modality: Modality) -> tuple[np.ndarray, np.ndarray]:
    """Intensities and mask, in RAS order: clipped SUVR less one, or a clipped z-score."""
    from alzfuse.imaging.volume import load_volume

    image = load_volume(scan / f"{modality}_mni.nii.gz").data[::-1]
    inside = image != 0
    values = image[inside]
    if modality == "pet":
        values = clipped_suvr(scan, values) - 1
    else:
        values = np.clip(values, *np.percentile(values, T1_PERCENTILES))
        values = (values - values.mean(dtype=float)) / values.std(dtype=float)
    result = np.zeros(image.shape, np.float32)
    result[inside] = values
    return result, inside


class ImageTransform(InputTransform):
    """An image that is cut from a box of the template's grid, and resized."""

    source: Modality

    @property
    def modality(self) -> str:
        return self.source

    def box(self, inside: np.ndarray) -> Box:
        """The part of the grid that is shown, given where this person's brain is."""
        from alzfuse.imaging.volume import bounding_box

        return bounding_box(inside)

    @abstractmethod
    def arrange(self, boxed: np.ndarray) -> np.ndarray:
        """The box's voxels, of an image or of a region's mask, as the network takes them."""

    @abstractmethod
    def spacing(self, box_mm: np.ndarray) -> np.ndarray:
        """The size in mm of one of the result's voxels, along each axis but the first."""

    def render(self, scan: Path) -> np.ndarray:
        image, inside = normalised(scan, self.source)
        return self.arrange(image[self.box(inside)]).astype(np.float16)


class VolumeTransform(ImageTransform):
    """(1, *shape): the template's whole grid, or with `crop` the box around this brain."""

    shape: Shape
    crop: bool = False

    def box(self, inside: np.ndarray) -> Box:
        return super().box(inside) if self.crop else tuple(slice(0, side) for side in inside.shape)

    def arrange(self, boxed: np.ndarray) -> np.ndarray:
        from alzfuse.imaging.resample import resize

        return resize(boxed, self.shape)[None]

    def spacing(self, box_mm: np.ndarray) -> np.ndarray:
        return box_mm / self.shape
