"""timm's 2D backbones, with weights from Hugging Face or from the folder `ALZFUSE_WEIGHTS`."""

import os
from functools import cache
from pathlib import Path

import timm
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torch import nn

from alzfuse.core.device import shared_device
from alzfuse.core.errors import InputError, did_you_mean

WEIGHTS_FILE = "model.safetensors"


def make_backbone(name: str, size: int, pretrained: bool) -> nn.Module:
    """From (n, 1, size, size) slices to (n, features). timm folds the colour channels into one."""
    if not timm.is_model(name):
        raise InputError(
            f"backbone: timm has no {name!r}: {did_you_mean(name, timm.list_models())}"
        )
    fixed_size = timm.get_pretrained_cfg(name.partition(".")[0]).fixed_input_size  # type: ignore[union-attr]
    options = {"in_chans": 1, "num_classes": 0} | ({"img_size": size} if fixed_size else {})
    if not pretrained:
        return timm.create_model(name, **options)  # type: ignore[arg-type]
    file = weights_file(name)
    try:
        overlay = {"file": str(file), "custom_load": False}
        return timm.create_model(name, True, pretrained_cfg_overlay=overlay, **options)  # type: ignore[arg-type]
    except Exception as error:
        raise InputError(f"{file} does not hold the weights of {name}: {error!s:.300}") from None


def weights_file(name: str) -> Path:
    page = f"https://huggingface.co/timm/{name}"
    if folder := os.environ.get("ALZFUSE_WEIGHTS"):
        file = Path(folder, name, WEIGHTS_FILE)
        if not file.is_file():
            raise InputError(f"ALZFUSE_WEIGHTS is set, but {file} is missing. Get it from {page}")
        return file
    if isinstance(kept := try_to_load_from_cache(f"timm/{name}", WEIGHTS_FILE), str):
        return Path(kept)
    try:
        return Path(hf_hub_download(f"timm/{name}", WEIGHTS_FILE))
    except Exception as error:
        raise InputError(
            f"the pretrained weights of {name} could not be fetched ({type(error).__name__}). Save "
            f"{WEIGHTS_FILE} from {page} in FOLDER/{name}/, and set ALZFUSE_WEIGHTS=FOLDER"
        ) from None


@cache
def frozen_backbone(name: str, size: int, pretrained: bool) -> nn.Module:
    with torch.random.fork_rng([]):
        torch.manual_seed(0)  # an untrained backbone must be the same one in every process
        backbone = make_backbone(name, size, pretrained).eval()
    return backbone.to(shared_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
