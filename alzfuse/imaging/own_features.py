"""Volumes and SUVR in a person's own regions, from their preprocessed visit."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from alzfuse.cohort.parcels import ICV, own_regions
from alzfuse.cohort.pet_measures import PackedMask, PetMeasure
from alzfuse.imaging.anatomy.volumes import volumes_ml
from alzfuse.imaging.steps.files import LABELS_FILE, WARP_FILE, native_pet_file
from alzfuse.imaging.steps.record import Record
from alzfuse.imaging.volume import Volume, load_volume

if TYPE_CHECKING:
    from alzfuse.imaging.transforms import Chain

VOLUME, SHARE = "volume_ml", "icv_fraction"
SUVR, CORRECTED, SCALED = "suvr_native", "suvr_pvc", "scaled"


def has_anatomy(visit: Path) -> bool:
    """Tell whether a visit's T1 was warped and labelled."""
    return (visit / LABELS_FILE).exists()


def own_feature_names(pets: Mapping[str, PetMeasure]) -> list[str]:
    """List the features of a visit with a T1 and these PET scans, in `own_features`' order."""
    names = [f"mri.{ICV}.{VOLUME}"]
    names += [f"mri.{region}.{each}" for region in own_regions() for each in (VOLUME, SHARE)]
    for pet, measure in pets.items():
        features = (SUVR, CORRECTED) if measure.fwhm else (SUVR,)
        names += [f"{pet}.{region}.{each}" for region in uptake_regions() for each in features]
        names += [f"{pet}.{scale}.{each}" for scale in measure.scales for each in (SUVR, SCALED)]
    return names


def own_features(visit: Path, pets: Mapping[str, PetMeasure]) -> dict[str, float]:
    """Measure a visit. A region that the PET does not cover is NaN."""
    labels = load_labels(visit)
    ml = volumes_ml(labels)
    row: dict[str, float] = {}
    for region, volume in ml.items():
        row |= {f"mri.{region}.{VOLUME}": volume, f"mri.{region}.{SHARE}": volume / ml[ICV]}
    for pet, measure in pets.items():
        row |= {
            f"{pet}.{name}": value for name, value in _uptake(visit, labels, pet, measure).items()
        }
    return {name: row[name] for name in own_feature_names(pets)}


def anatomy_table(features: Mapping[str, float]) -> pd.DataFrame:
    """Arrange a visit's `own_features` as `anatomy.csv`, a row per region."""
    columns = {VOLUME: ("mri", VOLUME), "suvr": ("pet", SUVR), CORRECTED: ("pet", CORRECTED)}
    rows = [
        [
            region,
            *(features.get(f"{scan}.{region}.{name}", np.nan) for scan, name in columns.values()),
        ]
        for region in (ICV, *own_regions())
    ]
    return pd.DataFrame(rows, columns=["region", *columns])


def uptake_regions() -> list[str]:
    """List the regions of tissue. Uptake in CSF tells only of its neighbours."""
    return [name for name in own_regions() if name != "csf" and "ventricle" not in name]


def load_labels(visit: Path) -> Volume:
    """Read a visit's labels, as integers."""
    labels = load_volume(visit / LABELS_FILE)
    return labels.with_data(labels.data.astype(np.int16))


def load_chain(visit: Path) -> "Chain":
    """Read a visit's transforms from its T1 to MNI152."""
    from alzfuse.imaging.transforms import Chain, Warp

    affine = Record.load(visit, "anatomy").matrix
    assert affine is not None
    return Chain(affine, Warp.load(visit / WARP_FILE))


def _uptake(visit: Path, labels: Volume, name: str, measure: PetMeasure) -> dict[str, float]:
    from alzfuse.imaging.pet.native import load_native_pet
    from alzfuse.imaging.pet.suvr import mean_in_mask, regional_suvr

    pet, chain = load_native_pet(visit / native_pet_file(name)), load_chain(visit)
    table = regional_suvr(pet, labels, chain, measure.reference, measure.fwhm)
    table = table.rename(columns={"suvr": SUVR})
    row = {f"{region}.{each}": table.at[region, each] for region in table.index for each in table}

    def mean(mask: PackedMask) -> float:
        return mean_in_mask(pet, chain, Volume(mask.unpacked(), np.array(mask.affine)))

    for region, scale in measure.scales.items():
        suvr = mean(scale.target) / (mean(scale.reference) or np.nan)
        row |= {
            f"{region}.{SUVR}": suvr,
            f"{region}.{SCALED}": scale.slope * suvr + scale.intercept,
        }
    return row
