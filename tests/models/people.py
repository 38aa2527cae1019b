"""Every built-in model at reduced size."""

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
    "sklearn": {
        "model": "sklearn",
        "estimator": "sklearn.svm.SVC",
        "features": ["pet.region0.suvr", "plasma.*"],
    },
    "torch": {
        "model": "torch",
        "network": "tests.models.tiny:TinyNetwork",
        "modality": "pet",
        "features": ["pet.region0.suvr"],
        **VOLUME,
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


def least_recipe(model):
    """With only the keys that have no default."""
    needed = ("features", "estimator", "network")
    given = RECIPES[model] if model in ("logistic", "xgboost", "sklearn", "torch") else {}
    return {"model": model} | {key: given[key] for key in needed if key in given}
