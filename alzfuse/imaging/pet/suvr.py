"""SUVR in a person's own regions, in the space of their T1."""

import numpy as np
import pandas as pd
from nibabel.affines import from_matvec

from alzfuse.cohort.parcels import LABEL_COUNT, numbers_of, own_regions
from alzfuse.cohort.scan_settings import Reference
from alzfuse.imaging.anatomy.cerebra import load_cerebra
from alzfuse.imaging.anatomy.references import PONS_Z_MM
from alzfuse.imaging.pet.partial_volume import corrected_uptake
from alzfuse.imaging.resample import resample, sample
from alzfuse.imaging.transforms import Chain
from alzfuse.imaging.volume import Volume, bounding_box

# A reference that is part of a label gets a number of its own, above the label's.
PART = LABEL_COUNT
AROUND_MM = 12
MIN_COVERED = 0.5  # the share of a region that the PET must cover


def regional_suvr(
    pet: Volume, labels: Volume, chain: Chain, reference: Reference, fwhm: float | None
) -> pd.DataFrame:
    """Measure `suvr` and, given the PET's resolution in mm, `suvr_pvc` in each region.

    `pet` is in the T1's space, with NaN where it has no data. A composite is weighted by volume.
    """
    labels = _with_room(labels)
    in_reference = reference_mask(labels, chain, reference)
    labels = labels.with_data(labels.data + np.int16(PART) * in_reference)
    inside = labels.data > 0
    values, numbers = (
        resample(pet, labels, where=inside, outside=np.nan).data[inside],
        labels.data[inside],
    )
    known = ~np.isnan(values)
    sizes, seen = (np.bincount(each, minlength=2 * PART) for each in (numbers, numbers[known]))
    means = {"suvr": np.bincount(numbers[known], values[known], 2 * PART) / np.maximum(seen, 1)}
    means["suvr"][seen == 0] = np.nan
    means["suvr_pvc"] = np.full(2 * PART, np.nan)
    if fwhm:
        coarse = labels.affine @ from_matvec(2 * np.eye(3), [0.5] * 3)
        on_grid = resample(pet, Volume(inside[::2, ::2, ::2], coarse), outside=np.nan)
        corrected = corrected_uptake(labels, on_grid, fwhm, float(np.sqrt(np.mean(pet.spacing**2))))
        means["suvr_pvc"][list(corrected)] = list(corrected.values())

    def mean(uptake: np.ndarray, members: np.ndarray) -> float:
        used = members[~np.isnan(uptake[members])]
        covered = seen[used].sum() > MIN_COVERED * sizes[members].sum()
        return float(np.average(uptake[used], weights=seen[used])) if covered else np.nan

    members = {name: np.r_[own, np.add(own, PART)] for name, own in own_regions().items()}
    table = {}
    for column, uptake in means.items():
        level = mean(uptake, np.arange(PART, 2 * PART))
        table[column] = {
            name: mean(uptake, own) / level if level > 0 else np.nan
            for name, own in members.items()
        }
    return pd.DataFrame(table)


def reference_mask(labels: Volume, chain: Chain, reference: Reference) -> np.ndarray:
    """Mark the person's own reference region."""
    parts = {"pons": "brain_stem", "whole_cerebellum": "cerebellum_*"}
    mask = np.isin(labels.data, numbers_of(parts.get(reference, "cerebellum_cortex")))
    if reference == "inferior_cerebellum":
        mask[mask] = sample(load_cerebra().inferior_cerebellum, chain(labels.points(mask))) > 0.5
    elif reference == "pons":
        heights = chain(labels.points(mask))[:, 2]
        mask[mask] = (heights >= PONS_Z_MM[0]) & (heights <= PONS_Z_MM[1])
    return mask


def mean_in_mask(pet: Volume, chain: Chain, mask: Volume) -> float:
    """Average the PET over a mask in MNI152, as if the PET had been warped there."""
    jacobian = chain.warp.jacobian()
    points = jacobian.points(np.ones(jacobian.data.shape, bool))
    weights = sample(mask, chain.warp(points)) * jacobian.data.ravel().clip(0)
    values = sample(pet.moved(chain.affine), points[weights > 0], outside=np.nan)
    weights, known = weights[weights > 0], ~np.isnan(values)
    if weights[known].sum() <= MIN_COVERED * weights.sum():
        return np.nan
    return float(np.average(values[known], weights=weights[known]))


def _with_room(labels: Volume) -> Volume:
    """Crop or pad to `AROUND_MM` around the brain, and to even sides."""
    tight = labels.cropped(bounding_box(labels.data > 0))
    data = np.pad(tight.data, [(AROUND_MM, AROUND_MM + side % 2) for side in tight.data.shape])
    return Volume(data, tight.affine @ from_matvec(np.eye(3), [-AROUND_MM] * 3))
