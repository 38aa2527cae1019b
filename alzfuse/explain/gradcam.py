"""Grad-CAM (Selvaraju et al. 2017), from the deepest stage whose map is fine enough to read."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, avg_pool3d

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
    weights = gradient.mean(tuple(range(2, maps.ndim)), keepdim=True)
    heat = (weights * maps).sum(1, keepdim=True).detach()
    # Relative to the typical cell, since an offset would drown or erase the map; and smoothed,
    # since early stages answer to a lesion's rim more than to its middle.
    smooth = avg_pool3d if maps.ndim == 5 else avg_pool2d
    heat = smooth(heat - heat.median(), 3, stride=1, padding=1)[:, 0].relu()
    return heat / heat.max().clamp_min(1e-30)
