"""Preprocessed visits as rows of features, named `<modality>.<region>.<feature>`."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.scan_settings import Reference
from alzfuse.cohort.sources import in_order
from alzfuse.cohort.visits import is_scored
from alzfuse.core.cache import Cache, Task
from alzfuse.core.entry import entry_digests
from alzfuse.core.files import read_json
from alzfuse.core.keys import Stored, content_key
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.regions import features_of
from alzfuse.imaging.settings import FeatureSettings
from alzfuse.imaging.steps.features import features_step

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
    references: Mapping[str, Reference],
    cache: Cache,
) -> list[Path]:
    """Measure the regions of each visit's scans, and return their cache entries.

    `references` has the reference region of each further PET.
    """
    return cache.map(
        [measuring(each, settings, references) for each in visits.values()], "features"
    )


def measuring(
    scans: VisitScans, settings: FeatureSettings, references: Mapping[str, Reference]
) -> Task:
    """Return the task that measures the regions of one preprocessed visit."""
    own = {name: references[name] for name in scans if name in references}
    return Task(features_step, scans, settings, own)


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
    if len({len(row) for row in rows}) > 1:  # then the order would depend on who comes first
        kinds = {kind for scans in visits.values() for kind in scans}
        return table.filter(feature_names(kinds, settings))
    return table


def input_table(cohort: Cohort, by_visit: pd.DataFrame) -> pd.DataFrame:
    """Build the models' inputs: a row per person, of their first visit or their pooled scans."""
    facts = cohort.subjects().set_index("subject")
    facts = facts.assign(sex=facts["sex"].map({"F": 0, "M": 1}))
    owners = by_visit.index.map(cohort.visits[is_scored(cohort)].set_index("visit")["subject"])
    inputs = facts[["age", "sex", *cohort.description.inputs]].astype(float)
    return inputs.join(by_visit.groupby(owners).mean())


def feature_names(scans: Collection[str], settings: FeatureSettings) -> list[str]:
    """List the columns that these scans can give, before any is processed."""
    modalities = ["mri" if scan == "t1" else scan for scan in in_order(scans)]
    names = [
        f"{modality}.{region}.{name}"
        for modality in modalities
        for region in load_atlas().regions
        for name in features_of(modality, region, settings.additions)
    ]
    names += [f"mri.{name}" for name in HEAD if "t1" in scans and settings.additions]
    return names + [f"qc.{name}" for name in _indicators(scans)]


def _indicators(scans: Collection[str]) -> list[str]:
    return [name for name in INDICATORS if name.partition("_")[0] in scans]
