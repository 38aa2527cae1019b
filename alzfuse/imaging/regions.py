"""Regional features: Table 7 of the fusion paper, and SUVR and tissue fractions beside it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.scan_settings import Reference
from alzfuse.core.robust import SD_PER_MAD
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.references import reference_region
from alzfuse.imaging.anatomy.tissue import CSF, GREY, tissue_fractions
from alzfuse.imaging.volume import load_volume

INTENSITY = ("mean", "median", "std", "iqr", "p75", "p90", "p95", "tmean10")
ROBUST_Z = ("zmean_robust", "zmedian_robust", "zp90_robust", "ziqr_robust")
RATIOS = ("median_over_global_median", "p90_over_global_median", "mean_over_global_mean")
QUALITY = ("nvox", "coverage", "used_eroded")
TABLE_7 = (*INTENSITY, *ROBUST_Z, *RATIOS, *QUALITY)
ADDITIONS = {"mri": ("gm_fraction", "csf_fraction"), "pet": ("suvr", "suvr_gm")}

MIN_CORE_VOXELS = 50


@dataclass(frozen=True)
class WholeBrain:
    """The whole brain's intensity statistics. `spread` is the robust SD, from the MAD."""

    mean: float
    median: float
    iqr: float
    spread: float

    @classmethod
    def of(cls, values: np.ndarray) -> "WholeBrain":
        """Summarise the values of the brain's voxels."""
        summary = intensity_summary(values)
        mad = _percentiles(np.sort(np.abs(values - summary["median"])), [50])[0]
        return cls(summary["mean"], summary["median"], summary["iqr"], SD_PER_MAD * mad or np.nan)


def _percentiles(ordered: np.ndarray, percents: list[float]) -> list[float]:
    position = np.array(percents) / 100 * (len(ordered) - 1)
    low, high = ordered[np.floor(position).astype(int)], ordered[np.ceil(position).astype(int)]
    return (low + (high - low) * (position % 1)).tolist()


def intensity_summary(values: np.ndarray) -> dict[str, float]:
    """Compute the statistics that `INTENSITY` names."""
    ordered = np.sort(values)
    p25, median, p75, p90, p95 = _percentiles(ordered, [25, 50, 75, 90, 95])
    cut = len(ordered) // 10
    trimmed = ordered[cut : len(ordered) - cut].mean(dtype=float)
    mean, std = ordered.mean(dtype=float), ordered.std(dtype=float)
    return dict(zip(INTENSITY, (mean, median, std, p75 - p25, p75, p90, p95, trimmed), strict=True))


def relative_to_brain(region: dict[str, float], brain: WholeBrain) -> dict[str, float]:
    """Compute a region's robust z-scores and ratios from its `intensity_summary`."""
    return {
        "zmean_robust": (region["mean"] - brain.median) / brain.spread,
        "zmedian_robust": (region["median"] - brain.median) / brain.spread,
        "zp90_robust": (region["p90"] - brain.median) / brain.spread,
        "ziqr_robust": (region["iqr"] - brain.iqr) / brain.spread,
        "median_over_global_median": region["median"] / brain.median,
        "p90_over_global_median": region["p90"] / brain.median,
        "mean_over_global_mean": region["mean"] / brain.mean,
    }


def region_statistics(whole: np.ndarray, core: np.ndarray, brain: WholeBrain) -> dict[str, float]:
    """Compute one region's 18 features (fusion paper, Table 7).

    `whole` has the region's values and `core` its eroded core's. Zeros are voxels without data.
    """
    covered, core = whole[whole != 0], core[core != 0]
    eroded = len(core) >= MIN_CORE_VOXELS
    used = core if eroded else covered
    quality = {"nvox": len(used), "coverage": len(covered) / len(whole), "used_eroded": int(eroded)}
    if not len(used):
        return quality
    summary = intensity_summary(used)
    return summary | relative_to_brain(summary, brain) | quality


def _weighted_mean(values: np.ndarray, weights: np.ndarray) -> float:
    total = weights.sum(dtype=float)
    return float((values * weights).sum(dtype=float) / total) if total else np.nan


def reference_uptake(
    pet: np.ndarray, grey: np.ndarray, reference: Reference = "inferior_cerebellum"
) -> float:
    """Average the PET over a reference region. One of grey matter is weighted by the person's."""
    voxels, in_grey = reference_region(reference)
    uptake = pet.ravel()[voxels]
    return _weighted_mean(uptake, (grey.ravel()[voxels] if in_grey else 1) * (uptake != 0))


def region_features(
    t1: np.ndarray,
    pet: np.ndarray | None = None,
    further: Mapping[str, tuple[np.ndarray, Reference]] = {},
) -> pd.DataFrame:
    """Compute a row per modality and region, from brain-masked volumes on the template's grid.

    `further` has each further PET and its reference region, by name.
    """
    atlas = load_atlas()
    fractions = tissue_fractions(t1.ravel())
    csf, grey = fractions[CSF], fractions[GREY]
    pets: dict[str, tuple[np.ndarray, Reference]] = {}
    if pet is not None:
        pets["pet"] = pet, "inferior_cerebellum"
    pets |= further
    images = {"mri": t1.ravel()} | {name: image.ravel() for name, (image, _) in pets.items()}
    references = {
        name: reference_uptake(image, grey, region) or np.nan
        for name, (image, region) in pets.items()
    }
    rows = []
    for modality, image in images.items():
        brain = WholeBrain.of(image[image != 0])
        for name, voxels in atlas.regions.items():
            values = image[voxels]
            seen = values != 0
            if modality == "mri":
                added = _weighted_mean(grey[voxels], seen), _weighted_mean(csf[voxels], seen)
            else:
                plain, in_grey = (_weighted_mean(values, w) for w in (seen, seen * grey[voxels]))
                added = plain / references[modality], in_grey / references[modality]
            features = region_statistics(values, image[atlas.cores[name]], brain)
            features |= zip(additions_of(modality), added, strict=True)
            rows.append({"modality": modality, "region": name, **features})
    added_columns = dict.fromkeys(
        column for modality in images for column in additions_of(modality)
    )
    return pd.DataFrame(rows, columns=["modality", "region", *TABLE_7, *added_columns])


def visit_regions(
    visit: Path, with_pet: bool, references: Mapping[str, Reference] = {}
) -> pd.DataFrame:
    """Compute `region_features` from the volumes in a preprocessed visit's folder.

    `references` names the further PET scans to measure, each with its reference region.
    """

    def volume(scan: str) -> np.ndarray:
        return load_volume(visit / f"{scan}_mni.nii.gz").data

    further = {name: (volume(name), region) for name, region in references.items()}
    return region_features(volume("t1"), volume("pet") if with_pet else None, further)


def additions_of(modality: str) -> tuple[str, ...]:
    """List the features beyond the paper's. Every modality but `mri` is a PET."""
    return ADDITIONS.get(modality, ADDITIONS["pet"])


def features_of(modality: str, region: str, additions: bool) -> tuple[str, ...]:
    """List the features that a study keeps of a region: without `additions`, the paper's alone."""
    if additions or modality not in ADDITIONS:  # the paper has no further PET
        return (*TABLE_7, *additions_of(modality))
    return () if region == "macro_meta_temporal" else TABLE_7
