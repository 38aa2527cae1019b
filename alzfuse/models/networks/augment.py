"""Random affine augmentation of a whole batch, on the device that holds it."""

import math

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from alzfuse.models.networks.settings import Augmentation


def augment(images: Tensor, settings: Augmentation) -> Tensor:
    """(n, channels, x, y[, z]). A flip mirrors x; all channels of a sample move together."""
    count, sides = len(images), images.shape[:1:-1]  # last axis first, as grid_sample counts them
    axes, device = len(sides), images.device
    draws = 2 * torch.rand(count, axes + 3, axes, device=device) - 1
    upper = draws[:, :axes].triu(1) * math.radians(settings.degrees)
    turn = upper - upper.mT
    # Two terms of the exponential: a rotation, to well within a voxel at these angles.
    linear = torch.eye(axes, device=device) + turn + turn @ turn / 2
    linear = linear * (1 + settings.scale * draws[:, axes, None])
    if settings.flip:
        linear[..., -1] *= torch.where(draws[:, -1, :1] < 0, -1, 1)
    half = torch.stack([images.new_full((), side / 2) for side in sides])
    # Coordinates come first while the grid is summed, since a short last axis adds slowly.
    grid = (2 * settings.shift * draws[:, axes + 1]).view(count, axes, *[1] * axes)
    for axis, side in enumerate(sides):
        along = torch.arange(side, device=device) - (side - 1) / 2
        steps = (linear[..., axis] / half)[..., None] * along
        shape = [side if other == axis else 1 for other in reversed(range(axes))]
        grid = grid + steps.view(count, axes, *shape)
    return grid_sample(images, grid.movedim(1, -1), align_corners=False)
