"""The step that measures a preprocessed visit's regions."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from alzfuse.cohort.scan_settings import Reference
from alzfuse.core.files import write_json
from alzfuse.core.keys import Stored
from alzfuse.imaging.regions import features_of, visit_regions
from alzfuse.imaging.settings import FeatureSettings


def features_step(
    folder: Path,
    scans: Mapping[str, Stored],
    settings: FeatureSettings,
    references: Mapping[str, Reference],
) -> None:
    """Write `features.json`, with a value or null for each `<modality>.<region>.<feature>`."""
    row = {}
    for values in visit_regions(scans["t1"].path, "pet" in scans, references).to_dict("records"):
        modality, region = values["modality"], values["region"]
        for name in features_of(modality, region, settings.additions):
            row[f"{modality}.{region}.{name}"] = None if pd.isna(values[name]) else values[name]
    write_json(folder / "features.json", row)
