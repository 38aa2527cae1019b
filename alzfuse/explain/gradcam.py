"""Grad-CAM (Selvaraju et al. 2017), from the deepest stage whose map is fine enough to read."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch import Tensor, nn

from alzfuse.imaging.resample import resize
from alzfuse.imaging.volume import SIGMA_PER_FWHM

MIN_CELLS = 10  # along a slice's height, or a volume's front-to-back axis
# Early stages answer to a lesion's rim more than to its middle.
SMOOTHING_FWHM_MM = 16


def severity_contrast(logits: Tensor) -> Tensor:
    """The log-odds of the most severe class against the least severe, for (n, classes) logits.

    Evidence for the least severe class is an absence, so that class's own logit would point to
    wherever the disease cannot be.
    """
    return logits[:, -1] - logits[:, 0]


def grad_cam(
    network: nn.Module, images: Tensor, table: Tensor, reference: Tensor
) -> np.ndarray | None:
    """One sample's signed map of the severity contrast, in the shape of its image.

    Activations count by how they differ from the mean of the `reference` images', since what
    every brain has, such as its outline, is no evidence. None without spatial maps.
    """
    logits, maps = _logits_and_maps(network, images, table)
    if maps is None:
        return None
    (gradient,) = torch.autograd.grad(severity_contrast(logits), maps)
    with torch.no_grad():
        # Not the maps of their mean image, which is smoother than anyone's.
        for image in reference.to(images).split(1):
            _, usual = _logits_and_maps(network, image, table)
            assert usual is not None
            maps = maps - usual / len(reference)
    if getattr(getattr(network, "backbone", None), "output_fmt", "") == "NHWC":
        maps, gradient = maps.movedim(-1, 1), gradient.movedim(-1, 1)
    weights = gradient.mean(tuple(range(2, maps.ndim)), keepdim=True)
    heat = (weights * maps).sum(1).detach().cpu().numpy()
    if heat.ndim == 4:  # one volume, where a stack of slices has three axes in all
        return resize(heat[0], images.shape[2:])[None]
    return resize(heat, images.shape[1:])


def _logits_and_maps(
    network: nn.Module, images: Tensor, table: Tensor
) -> tuple[Tensor, Tensor | None]:
    outputs: list[Tensor] = []
    hooks = [
        network.get_submodule(name).register_forward_hook(lambda *call: outputs.append(call[2]))
        for name in getattr(network, "stages", [])
    ]
    try:
        logits = network.eval()(images, table)
    finally:
        for hook in hooks:
            hook.remove()
    spatial = [maps for maps in outputs if maps.ndim >= 4]
    readable = [maps for maps in spatial if maps.shape[-2] >= MIN_CELLS]
    return logits, readable[-1] if readable else next(iter(spatial), None)


def within_brain(heat: np.ndarray, brain: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Smooth a (volumes or slices, *voxels) map inside the brain. `spacing` is in mm."""
    sigmas = [0, *(SMOOTHING_FWHM_MM * SIGMA_PER_FWHM / spacing)]
    total, share = (gaussian_filter(each * brain, sigmas) for each in (heat, np.ones_like(heat)))
    return np.where(brain, total / np.maximum(share, 1e-6), 0)
