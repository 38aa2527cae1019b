"""Wall time and peak memory of each stage, at the fusion paper's size and at ten times that.

    python -m benchmarks.scale [PEOPLE...]

Scans are processed one by one, so made-up regional features stand for them here. The tabular branch
is the `adni` preset's, and quick models of the table stand for the image networks.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.cache import Cache, Task
from alzfuse.core.entry import write_manifest
from alzfuse.core.files import read_json, write_csv, write_json, write_text
from alzfuse.core.settings import read_yaml
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.features import features_task, stored_scans
from alzfuse.imaging.settings import FeatureSettings
from alzfuse.imaging.volume import save_volume
from benchmarks.ingest import write_images, write_tables
from benchmarks.timing import run_command

# With a network among the branches, as in the preset, `train` does not nest them.
STAND_INS = {
    "mri": {"model": "logistic", "features": ["mri.macro_*.csf_fraction"]},
    "pet": {"model": "logistic", "features": ["pet.macro_*.suvr"]},
    "hier": {"model": "tabular_mlp", "features": ["pet.macro_*.suvr"], "training": {"epochs": 1}},
}
# Those in brackets only prepare for the others.
STAGES = (
    *("features", "folds", "train branches", "[train baselines]", "[train benchmark]"),
    *("fuse", "stack", "evaluate", "uncertainty", "report"),
)
VOLUMES = ("t1_mni.nii.gz", "pet_mni.nii.gz")


def make_study(folder: Path, people: int) -> Path:
    raw, study = folder / "raw", folder / "study"
    write_images(raw, people, files=2)
    write_tables(raw, people, rows=1)
    run_command(folder, "alzfuse", "init", study, "--preset", "adni", "--data", raw)
    params = read_yaml(study / "params.yaml")
    params["baselines"] |= {"voxels": None, "biomarkers": None}  # these need real scans
    params["branches"] |= STAND_INS
    YAML().dump(params, study / "params.yaml")
    return study


def finish_visit(visit: Path) -> None:
    write_json(visit / "qc.json", {"reference_uptake": 1.0, "head_size": 1.0})
    write_manifest(visit, key="")


def _task(visit: Path) -> Task:
    return features_task(stored_scans(visit, ("t1", "pet")), FeatureSettings(), {})


def feature_names(scratch: Path) -> list[str]:
    for name in VOLUMES:
        save_volume(scratch / name, load_atlas().template)
    finish_visit(scratch)
    entry = Cache(scratch / "cache").run(_task(scratch))
    return list(read_json(entry / "features.json"))


def stand_in_for_scans(study: Path, names: list[str]) -> None:
    """A third of the regions follow the stage, and a region's features are strongly correlated."""
    cohort, cache = Cohort.load(study / "data/ingested"), Cache(study / "data/cache")
    random = np.random.default_rng(0)
    region, regions = pd.factorize(pd.Index([name.rpartition(".")[0] for name in names]))
    loadings = random.random(len(regions)) * (np.arange(len(regions)) % 3 == 0)
    for visit, label in cohort.visits[["visit", "label"]].to_numpy():
        folder = study / "data/preprocessed" / visit
        for name in VOLUMES:
            write_text(folder / name, visit)
        finish_visit(folder)
        severity = random.normal(cohort.description.classes.index(label), 0.8)
        values = random.normal(random.normal(severity * loadings, 0.7)[region], 0.3)
        key = _task(folder).key
        write_json(cache.folder(key) / "features.json", dict(zip(names, values, strict=True)))
        write_manifest(cache.folder(key), key)
    write_csv(study / "data/qc/qc.csv", cohort.visits[["visit"]].assign(reason=None))


def time_stages(people: int) -> None:
    def timed(stage: str) -> None:
        words = stage.strip("[]").split()
        cost = run_command(study, "sh", "docker/launch", "alzfuse", "stage", *words)
        if "[" not in stage:
            print(f"{people:,} people, {stage}: {cost}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        study = make_study(Path(folder), people)
        timed("[source]")
        timed("ingest")
        stand_in_for_scans(study, feature_names(Path(folder, "template")))
        for stage in STAGES:
            timed(stage)


if __name__ == "__main__":
    for size in sys.argv[1:] or (881, 8810):
        time_stages(int(size))
