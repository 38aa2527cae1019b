"""Preprocessed visits as rows of features, named `<modality>.<region>.<feature>`."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.cohort import PREALIGNED, Cohort
from alzfuse.cohort.pet_measures import PetMeasure, further_references
from alzfuse.cohort.sources import in_order, is_pet
from alzfuse.cohort.visits import is_scored
from alzfuse.core.cache import Cache, Task
from alzfuse.core.entry import entry_digests
from alzfuse.core.files import read_json
from alzfuse.core.keys import Stored, content_key
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.own_features import has_anatomy, own_feature_names
from alzfuse.imaging.regions import features_of
from alzfuse.imaging.settings import FeatureSettings, PreprocessSettings
from alzfuse.imaging.steps.features import features_step
from alzfuse.imaging.steps.files import LABELS_FILE, WARP_FILE, native_pet_file

VisitScans = dict[str, Stored]
HEAD = ("head_size", "brain_ml")
INDICATORS = ("t1_fit", "t1_coverage", "pet_fit", "pet_coverage", "pet_stripes")


def stored_scans(visit: Path, kinds: Collection[str]) -> VisitScans:
    """Return these scans of a preprocessed visit as inputs of cached work.

    The digest of `pet` includes the reference uptake that scales it to SUVR.
    """
    digests = entry_digests(visit)
    scans = {kind: Stored(visit, digests[f"{kind}_mni.nii.gz"]) for kind in in_order(kinds)}
    if "pet" in scans:
        reference = read_json(visit / "qc.json")["reference_uptake"]
        scans["pet"] = Stored(visit, content_key(scans["pet"].digest, reference))
    return scans


def cohort_scans(cohort: Cohort, preprocessed: Path) -> dict[str, VisitScans]:
    """Return each visit's scans that passed QC, from the folder of preprocessed visits."""
    return {
        visit: stored_scans((preprocessed / visit).resolve(), kinds)
        for visit, kinds in cohort.scans.items()
    }


def measure_visits(
    visits: Mapping[str, VisitScans],
    settings: FeatureSettings,
    measures: Mapping[str, PetMeasure],
    cache: Cache,
) -> list[Path]:
    """Measure the regions of each visit's scans, and return their cache entries."""
    return cache.map(
        [features_task(each, settings, measures) for each in visits.values()], "features"
    )


def features_task(
    scans: VisitScans, settings: FeatureSettings, measures: Mapping[str, PetMeasure]
) -> Task:
    """Return the task that measures the regions of one preprocessed visit."""
    pets = {name: measures.get(name, PetMeasure()) for name in filter(is_pet, scans)}
    own = None
    if has_anatomy(visit := scans["t1"].path):
        digests, files = entry_digests(visit), (LABELS_FILE, WARP_FILE, *map(native_pet_file, pets))
        own = content_key([digests[name] for name in files]), pets
    return Task(features_step, scans, settings, further_references(pets), own)


def feature_table(
    visits: Mapping[str, VisitScans], entries: list[Path], settings: FeatureSettings
) -> pd.DataFrame:
    """Join the `entries` of `measure_visits` into a row per visit; a region without data is NaN."""
    # Rows share their names, which would otherwise take ten times the memory of their values.
    rows, names = [], cache(pd.Index)
    for scans, entry in zip(visits.values(), entries, strict=True):
        numbers = read_json(scans["t1"].path / "qc.json")
        row = read_json(entry / "features.json")
        row |= {
            f"mri.{name}": numbers[name] for name in HEAD if name in numbers and settings.additions
        }
        row |= {f"qc.{name}": numbers[name] for name in _indicators(scans) if name in numbers}
        rows.append(pd.Series(np.array(list(row.values()), float), names(tuple(row))))
    table = pd.DataFrame(rows, index=list(visits))
    if not rows:
        return table
    # In an order that does not depend on who comes first.
    kinds = {kind for scans in visits.values() for kind in scans}
    in_atlas = table.filter(feature_names(kinds, settings)).columns
    return table[[*in_atlas, *table.columns.difference(in_atlas)]]


def input_table(cohort: Cohort, by_visit: pd.DataFrame) -> pd.DataFrame:
    """Build the models' inputs: a row per person, of their first visit or their pooled scans."""
    facts = cohort.subjects().set_index("subject")
    facts = facts.assign(sex=facts["sex"].map({"F": 0, "M": 1}))
    owners = by_visit.index.map(cohort.visits[is_scored(cohort)].set_index("visit")["subject"])
    inputs = facts[["age", "sex", *cohort.description.inputs]].astype(float)
    return inputs.join(by_visit.groupby(owners).mean())


def feature_names(scans: Collection[str], settings: FeatureSettings) -> list[str]:
    """List the columns of atlas regions that these scans can give, before any is processed."""
    modalities = ["mri" if scan == "t1" else scan for scan in in_order(scans)]
    names = [
        f"{modality}.{region}.{name}"
        for modality in modalities
        for region in load_atlas().regions
        for name in features_of(modality, region, settings.additions)
    ]
    names += [f"mri.{name}" for name in HEAD if "t1" in scans and settings.additions]
    return names + [f"qc.{name}" for name in _indicators(scans)]


def cohort_feature_names(
    cohort: Cohort, preprocess: PreprocessSettings, settings: FeatureSettings
) -> list[str]:
    """List all the columns that a cohort's scans will give."""
    t1s = [scans["t1"] for scans in cohort.scans.values()]
    warped = preprocess.warp and any(t1.geometry != PREALIGNED for t1 in t1s)
    own = own_feature_names(cohort.description.measures) if warped else []
    return [*feature_names(cohort.scan_kinds(), settings), *sorted(own)]


def _indicators(scans: Collection[str]) -> list[str]:
    return [name for name in INDICATORS if name.partition("_")[0] in scans]
