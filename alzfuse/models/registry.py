"""Every model by name. A module is imported only when params ask for its model."""

import re
from importlib import import_module
from typing import Any

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.settings import parse_settings
from alzfuse.models.contract import Model

MODELS = {
    "logistic": "alzfuse.models.tabular.logistic:Logistic",
    "xgboost": "alzfuse.models.tabular.boosting:Boosting",
    "tabular_search": "alzfuse.models.tabular.search:TabularSearch",
    "densenet3d": "alzfuse.models.networks.densenet3d:DenseNetClassifier",
    "hierarchical": "alzfuse.models.hierarchical.model:Hierarchical",
    "voxel": "alzfuse.models.voxel.model:VoxelModel",
    "tabular_mlp": "alzfuse.models.benchmark.mlp:TabularMlp",
    "resnet50": "alzfuse.models.benchmark.slice_models:ResNet50",
    "densenet121": "alzfuse.models.benchmark.slice_models:DenseNet121",
    "vit_b16": "alzfuse.models.benchmark.slice_models:VisionTransformer",
    "densenet_concat": "alzfuse.models.benchmark.slice_models:DenseNetConcat",
    "trifuse": "alzfuse.models.benchmark.slice_models:TriFuse",
    "resnet18_3d": "alzfuse.models.benchmark.volume_models:ResNet3d",
    "swin_3d": "alzfuse.models.benchmark.volume_models:Swin3d",
    "hcct": "alzfuse.models.benchmark.volume_models:Hcct",
    "cnn_vswin": "alzfuse.models.benchmark.volume_models:CnnVideoSwin",
}


def parse_model(params: Any, key: str) -> Model:
    name = parse_settings(dict[str, Any], params, key).get("model")
    if not isinstance(name, str) or name not in MODELS:
        problem = "is missing" if name is None else f"unknown model {name!r}"
        raise InputError(f"{key}.model: {problem}: {did_you_mean(str(name), MODELS)}")
    module, _, kind = MODELS[name].partition(":")
    return parse_settings(getattr(import_module(module), kind), params, key)


def check_name(name: str, key: str) -> None:
    """A model's name becomes a folder, a metric and a table row."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise InputError(
            f"{key}: the name {name!r} should be lower-case letters, digits and underscores"
        )
