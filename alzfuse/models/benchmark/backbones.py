"""timm's 2D backbones."""

from functools import cache, partial
from typing import Any

import timm
import torch
from torch import nn

from alzfuse.core.device import shared_device
from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.models.benchmark.pretrained import weights_file
from alzfuse.models.networks.kernels import prefer_onednn


def make_backbone(name: str, size: int, pretrained: bool) -> nn.Module:
    """From (n, 1, size, size) slices to (n, features). timm folds the colour channels into one."""
    known = {*timm.list_models(), *timm.list_pretrained()}
    if name not in known:
        raise InputError(f"backbone: timm has no {name!r}: {did_you_mean(name, known)}")
    fixed_size = timm.get_pretrained_cfg(name.partition(".")[0]).fixed_input_size  # type: ignore[union-attr]
    sizing: dict[str, Any] = {"img_size": size} if fixed_size else {}
    create = partial(timm.create_model, name, pretrained, **sizing)
    if not pretrained:
        return create(in_chans=1, num_classes=0)
    file = weights_file(name)
    overlay = {"file": str(file), "custom_load": False}
    try:
        # Only the unchanged network loads strictly; an adapted one would let weights be missing.
        create(pretrained_cfg_overlay=overlay)
    except Exception as error:
        raise InputError(f"{file} does not hold the weights of {name}: {error!s:.300}") from None
    return create(pretrained_cfg_overlay=overlay, in_chans=1, num_classes=0)


@cache
def frozen_backbone(name: str, size: int, weights: str) -> nn.Module:
    """`weights` is the digest of the pretrained weights, or empty for none."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)  # untrained, it must be the same in every process
        backbone = make_backbone(name, size, bool(weights)).eval()
    backbone.to(shared_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    return prefer_onednn(backbone, shared_device())
