"""A small cohort of preprocessed visits with a planted signal, and every model at reduced size."""

import numpy as np
import pandas as pd

from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.core.cache import Cache
from alzfuse.core.files import file_digest, write_json
from alzfuse.core.keys import Stored
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.volume import save_volume
from alzfuse.models.contract import Dataset

CLASSES = ("CN", "MCI", "AD")
COUNT = 36

TRAINING = {"epochs": 2, "least_epochs": 1, "batch": 6, "accumulate": 1, "learning_rate": 0.003}
DENSENET = {"shape": [16, 20, 16], "stem": 8, "growth": 4, "blocks": [1, 1], "training": TRAINING}
SLICES = {
    "pretrained": False,
    "size": 32,
    "width": 16,
    "training": TRAINING | {"backbone_learning_rate": None},
}
TRIFUSE = {"model": "trifuse", "backbone": "test_convnext", "slices": 2, **SLICES}
STACK = {"backbone": "test_resnet", "slices": 3, **SLICES}
VOLUME = {"shape": [16, 16, 16], "training": TRAINING}
SWIN = {"width": 8, "depths": [1, 1, 1, 1], "window": 2, **VOLUME}

RECIPES = {
    "logistic": {"model": "logistic", "features": ["age", "pet.region0.suvr"]},
    "xgboost": {
        "model": "xgboost",
        "features": ["age", "pet.region0.suvr", "plasma.*"],
        "trees": 20,
    },
    "tab": {
        "model": "tabular_search",
        "top_k": [2, 5],
        "c": [0.1, 1],
        "l1_ratio": [0.5],
        "forest_top_k": [3],
        "forest_trees": 10,
        "forest_leaf": [2],
    },
    "pet": {"model": "densenet3d", **DENSENET},
    "mri": {
        **DENSENET,
        "model": "densenet3d",
        "modality": "t1",
        "loss": {"name": "weighted_ce"},
        "select": "balanced",
        "training": TRAINING | {"scans": "one"},
    },
    "ordinal_ensemble": {
        "model": "densenet3d",
        "loss": {"name": "ordinal"},
        "members": 2,
        **DENSENET,
    },
    "hier": {"model": "hierarchical", "scored_folds": 3, **DENSENET},
    "voxel": {"model": "voxel", "fwhm": [8], "covariates": ["age"]},
    "voxel_pet": {"model": "voxel", "fwhm": [8], "modality": "pet"},
    "tabular_mlp": {
        "model": "tabular_mlp",
        "features": ["age", "pet.region0.suvr"],
        "training": TRAINING,
    },
    "resnet50": {"model": "resnet50", **STACK, "slices": 1},
    "densenet121": {"model": "densenet121", **STACK},
    "densenet_concat": {"model": "densenet_concat", **STACK},
    "vit_b16": {
        "model": "vit_b16",
        **STACK,
        "backbone": "test_vit",
        "training": SLICES["training"] | {"frozen_epochs": 1},
    },
    "resnet18_3d": {"model": "resnet18_3d", "channels": [4, 4, 8, 8], **VOLUME},
    "swin_3d": {"model": "swin_3d", **SWIN},
    "cnn_vswin": {"model": "cnn_vswin", "stem": 4, "patch": [2, 2, 2], **SWIN},
    "hcct": {"model": "hcct", "channels": [4, 8], "width": 16, "heads": 2, "layers": 1, **VOLUME},
    "trifuse": TRIFUSE,
    "trifuse_axial": TRIFUSE | {"planes": ["axial"]},
    "trifuse_mean_pool": TRIFUSE | {"pooling": "mean"},
    "trifuse_no_table": TRIFUSE | {"features": []},
    "trifuse_concat": TRIFUSE | {"join": "concat"},
    "trifuse_weighted_ce": TRIFUSE | {"loss": {"name": "weighted_ce"}},
    "trifuse_frozen": TRIFUSE | {"frozen": True},
}


def ball(centre_mm, radius_mm):
    template = load_atlas().template
    centre = np.linalg.inv(template.affine)[:3] @ [*centre_mm, 1]
    x, y, z = np.ogrid[tuple(slice(side) for side in template.data.shape)]
    return (x - centre[0]) ** 2 + (y - centre[1]) ** 2 + (z - centre[2]) ** 2 < radius_mm**2


def write_visit(folder, lesion, strength, gain=1.0):
    """The template, darker in the lesion on T1 and brighter there on PET."""
    template = load_atlas().template
    change = np.float32(strength) * lesion
    images = {"t1": template.data * (1 - 0.3 * change), "pet": (template.data > 0) * (1 + change)}
    write_json(folder / "qc.json", {"reference_uptake": gain})
    stored = {}
    for modality, image in images.items():
        file = folder / f"{modality}_mni.nii.gz"
        save_volume(file, template.with_data((gain * image).astype(np.float32)))
        stored[modality] = Stored(folder, file_digest(file))
    return stored


def make_inputs(root):
    """People, labels, classes and folds. Age and sex carry no signal; nine scans serve everyone."""
    random = np.random.default_rng(0)
    stages = np.arange(COUNT) % 3
    subjects = pd.Index([f"s{n:02}" for n in range(COUNT)], name="subject")
    table = pd.DataFrame(
        {"age": random.normal(72, 6, COUNT), "sex": random.integers(2, size=COUNT)}, subjects
    )
    table["plasma.ptau217"] = np.where(
        np.arange(COUNT) % 5, stages + random.normal(0, 1, COUNT), np.nan
    )
    for region in range(8):
        table[f"pet.region{region}.suvr"] = (region < 2) * stages + random.normal(0, 0.3, COUNT)

    lesion = ball((0, -20, 8), 48)
    pool = [write_visit(root / f"visit{n}", lesion, n // 3 + 0.15 * (n % 3)) for n in range(9)]
    visits = pd.DataFrame({"subject": [*subjects, "s00", "s04"]})
    visits = visits.assign(visit=visits.index, scored=~visits.duplicated())
    stored = {
        visit: pool[3 * stages[subjects.get_loc(subject)] + random.integers(3)]
        for visit, subject in visits["subject"].items()
    }
    people = Dataset.of(table.astype(float), visits, stored, Cache(root / "cache"))
    labels = pd.Series(np.array(CLASSES)[stages], subjects)
    facts = pd.DataFrame({"subject": subjects, "label": labels.to_numpy(), "age": 70})
    return people, labels, CLASSES, make_folds(facts, FoldSettings(k=3, inner=3))
