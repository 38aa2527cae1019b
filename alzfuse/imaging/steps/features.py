"""The step that measures a preprocessed visit's regions."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from alzfuse.cohort.pet_measures import PetMeasure
from alzfuse.cohort.scan_settings import Reference
from alzfuse.core.files import write_json
from alzfuse.core.keys import Stored
from alzfuse.imaging.own_features import own_features
from alzfuse.imaging.regions import features_of, visit_regions
from alzfuse.imaging.settings import FeatureSettings


def features_step(
    folder: Path,
    scans: Mapping[str, Stored],
    settings: FeatureSettings,
    references: Mapping[str, Reference],
    own: tuple[str, Mapping[str, PetMeasure]] | None,
) -> None:
    """Write `features.json`, with a value or null for each `<modality>.<region>.<feature>`.

    `own` has the digest of the files behind the person's own regions, and what to measure there.
    """
    row = {}
    for values in visit_regions(scans["t1"].path, "pet" in scans, references).to_dict("records"):
        modality, region = values["modality"], values["region"]
        for name in features_of(modality, region, settings.additions):
            row[f"{modality}.{region}.{name}"] = values[name]
    if own:
        row |= own_features(scans["t1"].path, own[1])
    write_json(folder / "features.json", {k: None if pd.isna(v) else v for k, v in row.items()})
