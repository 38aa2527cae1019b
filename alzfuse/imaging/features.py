"""Preprocessed visits as rows of features, named `<modality>.<region>.<feature>`."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.visits import is_scored
from alzfuse.core.cache import Cache, Task
from alzfuse.core.entry import entry_digests
from alzfuse.core.files import read_json
from alzfuse.core.keys import Stored, content_key
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.regions import features_of
from alzfuse.imaging.settings import FeatureSettings
from alzfuse.imaging.steps.features import features_step

MODALITIES = {"t1": "mri", "pet": "pet"}  # how each kind of scan's features start
HEAD = ("head_size", "brain_ml")
INDICATORS = ("t1_fit", "t1_coverage", "pet_fit", "pet_coverage", "pet_stripes")


def stored_scans(visit: Path) -> dict[str, Stored]:
    """Return a preprocessed visit's `t1` and `pet` as inputs of cached work.

    A PET's digest includes the reference uptake that scales it to SUVR.
    """
    digests = entry_digests(visit)
    t1, pet = digests["t1_mni.nii.gz"], digests.get("pet_mni.nii.gz")
    scans = {"t1": Stored(visit, t1)}
    if pet:
        reference = read_json(visit / "qc.json")["reference_uptake"]
        scans["pet"] = Stored(visit, content_key(pet, reference))
    return scans


def measure_visits(
    visits: Mapping[str, Path], settings: FeatureSettings, cache: Cache
) -> list[Path]:
    """Measure the regions of each visit's folder, and return their cache entries."""
    return cache.map([measuring(visit, settings) for visit in visits.values()], "features")


def measuring(visit: Path, settings: FeatureSettings) -> Task:
    """Return the task that measures the regions of one preprocessed visit."""
    return Task(features_step, list(stored_scans(visit).values()), settings)


def feature_table(
    visits: Mapping[str, Path], entries: list[Path], settings: FeatureSettings
) -> pd.DataFrame:
    """Join the `entries` of `measure_visits` into a row per visit; a region without data is NaN."""
    # Rows share their names, which would otherwise take ten times the memory of their values.
    rows, names = [], cache(pd.Index)
    for visit, entry in zip(visits.values(), entries, strict=True):
        numbers = read_json(visit / "qc.json")
        row = read_json(entry / "features.json")
        row |= {
            f"mri.{name}": numbers[name] for name in HEAD if name in numbers and settings.additions
        }
        row |= {f"qc.{name}": numbers[name] for name in INDICATORS if name in numbers}
        rows.append(pd.Series(np.array(list(row.values()), float), names(tuple(row))))
    return pd.DataFrame(rows, index=list(visits))


def input_table(cohort: Cohort, by_visit: pd.DataFrame) -> pd.DataFrame:
    """Build the models' inputs: a row per person, of their first visit or their pooled scans."""
    facts = cohort.subjects().set_index("subject")
    facts = facts.assign(sex=facts["sex"].map({"F": 0, "M": 1}))
    owners = by_visit.index.map(cohort.visits[is_scored(cohort)].set_index("visit")["subject"])
    inputs = facts[["age", "sex", *cohort.description.inputs]].astype(float)
    return inputs.join(by_visit.groupby(owners).mean())


def feature_names(scans: Collection[str], settings: FeatureSettings) -> list[str]:
    """List the columns that `t1` and `pet` scans can give, before any is processed."""
    modalities = [MODALITIES[scan] for scan in MODALITIES if scan in scans]
    names = [
        f"{modality}.{region}.{name}"
        for modality in modalities
        for region in load_atlas().regions
        for name in features_of(modality, region, settings.additions)
    ]
    names += [f"mri.{name}" for name in HEAD if "t1" in scans and settings.additions]
    return names + [f"qc.{name}" for name in INDICATORS if name.partition("_")[0] in scans]
