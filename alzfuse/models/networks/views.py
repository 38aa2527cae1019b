"""A preprocessed scan as a network's input. Scanner gain changes none of it."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from alzfuse.core.files import read_json
from alzfuse.models.contract import View

Modality = Literal["t1", "pet"]
Side = Annotated[int, Field(ge=8, le=256)]
Shape = tuple[Side, Side, Side]

# Fixed, since a z-score would erase how much tau there is overall.
MOST_SUVR = 4.0
T1_PERCENTILES = (0.5, 99.5)


def clipped_suvr(scan: Path, uptake: np.ndarray) -> np.ndarray:
    return np.clip(uptake / read_json(scan / "qc.json")["reference_uptake"], 0, MOST_SUVR)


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


class VolumeView(View):
    """(1, *shape): the template's whole grid, or with `crop` the box around this brain."""

    source: Modality
    shape: Shape
    crop: bool = False

    @property
    def modality(self) -> str:
        return self.source

    def render(self, scan: Path) -> np.ndarray:
        from alzfuse.imaging.resample import resize
        from alzfuse.imaging.volume import bounding_box

        image, inside = normalised(scan, self.source)
        image = image[bounding_box(inside)] if self.crop else image
        return resize(image, self.shape)[None].astype(np.float16)
