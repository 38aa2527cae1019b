"""Grad-CAM (Selvaraju et al. 2017), from the deepest stage whose map is fine enough to read.

Each cell is weighted by its own gradient, not by the channel's mean gradient. Before global pooling
the two are the same; at an earlier stage the mean misplaces the peak.
"""

import torch
from torch import Tensor, nn

LEAST_CELLS = 10  # along a slice's height, or a volume's front-to-back axis


def grad_cam(network: nn.Module, images: Tensor, table: Tensor, target: int) -> Tensor | None:
    """For one sample, (volumes or slices, *cells) with a peak of one. None without spatial maps.

    A network that tells only the first class from the rest takes any later `target` as the rest.
    """
    outputs: list[Tensor] = []
    hooks = [
        network.get_submodule(name).register_forward_hook(lambda *call: outputs.append(call[2]))
        for name in getattr(network, "stages", [])
    ]
    try:
        logits = network.eval()(images, table)[0]
    finally:
        for hook in hooks:
            hook.remove()
    spatial = [maps for maps in outputs if maps.ndim >= 4]
    if not spatial:
        return None
    readable = [maps for maps in spatial if maps.shape[-2] >= LEAST_CELLS]
    maps = readable[-1] if readable else spatial[0]
    # What raises all logits alike decides nothing.
    (gradient,) = torch.autograd.grad(logits[min(target, len(logits) - 1)] - logits.mean(), maps)
    if getattr(getattr(network, "backbone", None), "output_fmt", "") == "NHWC":
        maps, gradient = maps.movedim(-1, 1), gradient.movedim(-1, 1)
    heat = (gradient * maps).sum(1).detach()
    # Relative to the typical cell: a constant offset would otherwise drown or erase the map.
    heat = (heat - heat.median()).relu()
    return heat / heat.max().clamp_min(1e-30)
