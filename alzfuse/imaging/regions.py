"""Regional features: Table 7 of the fusion paper, and SUVR and tissue fractions beside it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.core.robust import SD_PER_MAD
from alzfuse.imaging.anatomy.atlas import load_atlas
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


def reference_uptake(pet: np.ndarray, grey: np.ndarray) -> float:
    """Average the PET over the inferior cerebellum, weighted by the person's `grey` fractions."""
    voxels = load_atlas().reference
    uptake = pet.ravel()[voxels]
    return _weighted_mean(uptake, grey.ravel()[voxels] * (uptake != 0))


def region_features(t1: np.ndarray, pet: np.ndarray | None = None) -> pd.DataFrame:
    """Compute a row per modality and region, from brain-masked volumes on the template's grid."""
    atlas = load_atlas()
    fractions = tissue_fractions(t1.ravel())
    csf, grey = fractions[CSF], fractions[GREY]
    images = {"mri": t1.ravel()} | ({} if pet is None else {"pet": pet.ravel()})
    reference = np.nan if pet is None else reference_uptake(pet, grey) or np.nan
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
                added = plain / reference, in_grey / reference
            features = region_statistics(values, image[atlas.cores[name]], brain)
            features |= zip(ADDITIONS[modality], added, strict=True)
            rows.append({"modality": modality, "region": name, **features})
    added_columns = [column for modality in images for column in ADDITIONS[modality]]
    return pd.DataFrame(rows, columns=["modality", "region", *TABLE_7, *added_columns])


def visit_regions(visit: Path) -> pd.DataFrame:
    """Compute `region_features` from the volumes in a preprocessed visit's folder."""
    files = [visit / f"{modality}_mni.nii.gz" for modality in ("t1", "pet")]
    return region_features(*(load_volume(file).data for file in files if file.exists()))


def features_of(modality: str, region: str, additions: bool) -> tuple[str, ...]:
    """List the features that a study keeps of a region: without `additions`, the paper's alone."""
    if additions:
        return (*TABLE_7, *ADDITIONS[modality])
    return () if region == "macro_meta_temporal" else TABLE_7
