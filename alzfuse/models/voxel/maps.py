"""Smoothed maps on a 4 mm grid: grey matter and CSF for a T1, SUVR for a PET."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from alzfuse.imaging.steps.files import GREY_FILE
from alzfuse.models.transform import InputTransform, Modality, clipped_suvr

if TYPE_CHECKING:
    from alzfuse.imaging.volume import Volume

STEP = 4
MAP_NAMES = {"t1": ("grey matter", "CSF"), "pet": ("SUVR",)}
MIN_SUPPORT = 0.25  # of the smoothing kernel's weight, on voxels that have data
MARGIN_MM = 6  # around a named region, to take in the CSF that replaces it


@cache
def brain() -> "Volume":
    """Return the brain mask on the 4 mm grid. The maps keep only its voxels."""
    from nibabel.affines import from_matvec

    from alzfuse.imaging.anatomy.atlas import load_atlas
    from alzfuse.imaging.volume import Volume, block_means

    atlas = load_atlas()
    to_fine = from_matvec(STEP * np.eye(3), [(STEP - 1) / 2] * 3)
    return Volume(block_means(atlas.brain, STEP) > 0.5, atlas.template.affine @ to_fine)


@cache
def region_voxels(patterns: Sequence[str]) -> np.ndarray:
    """Mark the kept voxels in or near these atlas regions. No pattern means all."""
    from scipy.ndimage import distance_transform_edt

    from alzfuse.imaging.anatomy.atlas import load_atlas
    from alzfuse.imaging.volume import block_means

    inside = block_means(load_atlas().mask(*patterns), STEP) > 0.25 if patterns else brain().data
    return (distance_transform_edt(~inside, sampling=STEP) <= MARGIN_MM)[brain().data]


class MapTransform(InputTransform):
    """Turns a scan into smoothed maps, one set for each `fwhm` in mm."""

    source: Modality
    fwhm: tuple[float, ...]
    modulated: bool = False

    @property
    def modality(self) -> str:
        return self.source

    @property
    def names(self) -> tuple[str, ...]:
        """What each map shows."""
        return (*MAP_NAMES[self.source], *["modulated grey matter"] * self.modulated)

    def files(self) -> tuple[str, ...]:
        return (GREY_FILE,) * self.modulated

    def render(self, scan: Path) -> np.ndarray:
        """Compute (blurs, maps, kept voxels), missing where the scan has no data nearby."""
        from scipy.ndimage import gaussian_filter

        from alzfuse.imaging.anatomy.tissue import CSF, GREY, tissue_fractions
        from alzfuse.imaging.volume import SIGMA_PER_FWHM, block_means, load_volume

        image = load_volume(scan / f"{self.source}_mni.nii.gz").data
        if self.source == "t1":
            fractions = tissue_fractions(image)
            maps = [fractions[GREY], fractions[CSF]]
        else:
            maps = [clipped_suvr(scan, image)]
        coarse = np.stack([block_means(each, STEP) for each in (image != 0, *maps)])
        if self.modulated:
            from alzfuse.imaging.resample import regrid, resample

            grey = resample(regrid(load_volume(scan / GREY_FILE), STEP), brain()).data
            coarse = np.concatenate([coarse, [grey * coarse[0]]])
        blurred = []
        for fwhm in self.fwhm:
            smooth = gaussian_filter(coarse, fwhm * SIGMA_PER_FWHM / STEP, axes=(1, 2, 3))
            support, *sums = smooth[:, brain().data]
            blurred.append(sums / np.where(support > MIN_SUPPORT, support, np.nan))
        return np.array(blurred, np.float16)
