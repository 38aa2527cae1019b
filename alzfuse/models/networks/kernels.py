"""Which kernels a network runs on. None of this changes what it computes."""

import gc

import torch
from torch import nn

LAYOUTS = {nn.Conv2d: torch.channels_last, nn.Conv3d: torch.channels_last_3d}
# Repeated many times, and slow for moving memory: compiling one of each size serves all folds.
WORTH_COMPILING = ("ConvNeXtBlock", "LayerNorm2d")


def prepare_kernels(network: nn.Module, device: torch.device) -> nn.Module:
    if device.type == "cuda":
        gc.collect()  # an earlier trainer's graphs hold their memory until its cycles are collected
        torch.cuda.empty_cache()
    for module in network.to(device).modules():
        for kind, layout in LAYOUTS.items():
            if isinstance(module, kind):
                module.to(memory_format=layout)
        if device.type == "cuda" and type(module).__name__ in WORTH_COMPILING:
            torch._dynamo.config.recompile_limit = 64
            torch._dynamo.config.suppress_errors = True  # without a C compiler it runs uncompiled
            module.compile(dynamic=False)
    return network


def set_training(network: nn.Module, training: bool) -> None:
    """Compiling, and searching for the fastest convolutions, repay their cost only in training."""
    network.train(training)
    if next(network.parameters()).is_cuda:
        torch.backends.cudnn.benchmark = training
        torch.compiler.set_stance("default" if training else "force_eager")
