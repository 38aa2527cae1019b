"""A greedy diffeomorphic warp that maximises local correlation, from coarse grids to fine.

Each step is small and smooth, and is composed with the field so far. That keeps it invertible.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from alzfuse.imaging.resample import as_tensor, blur, regrid, sample_channels
from alzfuse.imaging.transforms import Warp
from alzfuse.imaging.volume import Volume


class Level(NamedTuple):
    """A grid of `mm`. The Gaussians that smooth each step and the field are in its voxels."""

    mm: float
    steps: int
    step_sigma: float = 1.3
    field_sigma: float = 0.5


LEVELS = (Level(4, 20, 1.6, 0.7), Level(3, 12), Level(2, 10))
WINDOW_SIGMA = 1.6  # of the local correlation, in voxels
MAX_STEP = 0.7  # voxels
MOMENTUM = 0.6
MIN_VARIANCE = 1e-3  # or noise in flat tissue would count as much as an edge
TISSUE = 0.1


def fit_warp(fixed: Volume, moving: Volume, levels: tuple[Level, ...] = LEVELS) -> Warp:
    """Fit the warp that takes a point of `fixed` to its match in `moving`.

    Both share a grid with RAS axes, and run from 0 in CSF to 1 in white matter.
    """
    field = None
    for level in levels:
        target, source = regrid(fixed, level.mm), regrid(moving, level.mm)
        start = np.zeros((3, *target.data.shape), np.float32)
        if field is not None:
            points = target.points(np.ones(target.data.shape, bool))
            start = sample_channels(field, points).reshape(start.shape)
        shift = _descend(
            as_tensor(target.data), as_tensor(source.data), as_tensor(start / level.mm), level
        )
        field = target.with_data(shift.cpu().numpy() * level.mm)
    assert field is not None
    return Warp(field)


def _descend(fixed: Tensor, moving: Tensor, shift: Tensor, level: Level) -> Tensor:
    """Improve a (3, x, y, z) displacement, in voxels."""
    sides = [torch.linspace(-1, 1, side, device=fixed.device) for side in fixed.shape]
    identity = torch.stack(torch.meshgrid(*sides, indexing="ij"))
    scale = 2 / (as_tensor(np.array(fixed.shape)).view(3, 1, 1, 1) - 1)

    def pull(channels: Tensor, by: Tensor) -> Tensor:
        grid = torch.addcmul(identity, by, scale).flip(0).movedim(0, -1)
        return grid_sample(channels[None], grid[None], "bilinear", "border", True)[0]

    mean, square = blur(torch.stack([fixed, fixed**2]), WINDOW_SIGMA)
    centred, variance = fixed - mean, (square - mean**2).clamp_min(0) + MIN_VARIANCE
    step, usual = torch.zeros_like(shift), None
    for _ in range(level.steps):
        warped = pull(moving[None], shift)[0]
        own, square, product = blur(torch.stack([warped, warped**2, fixed * warped]), WINDOW_SIGMA)
        slope = (product - mean * own).clamp_min(0) / (
            (square - own**2).clamp_min(0) + MIN_VARIANCE
        )
        # The derivative of the squared local correlation by the warped image.
        derivative = slope / variance * (centred - slope * (warped - own))
        force = blur(_gradient(warped) * derivative, level.step_sigma)
        size = force.square().sum(0).sqrt()
        if usual is None:
            usual = size[fixed > TISSUE].mean().clamp_min(1e-9)
        step = torch.addcmul(MOMENTUM * step, force, MAX_STEP / (size + 2 * usual))
        shift = blur(pull(shift, step) + step, level.field_sigma)
    return shift


def _gradient(image: Tensor) -> Tensor:
    """Central differences, not halved: only the force's direction and relative size count."""
    slopes = image.new_zeros((3, *image.shape))
    torch.sub(image[2:], image[:-2], out=slopes[0, 1:-1])
    torch.sub(image[:, 2:], image[:, :-2], out=slopes[1, :, 1:-1])
    torch.sub(image[:, :, 2:], image[:, :, :-2], out=slopes[2, :, :, 1:-1])
    return slopes
