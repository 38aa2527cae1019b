"""Interpolation, on a GPU when there is one."""

from functools import lru_cache

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn.functional import grid_sample

from alzfuse.core.device import shared_device
from alzfuse.imaging.volume import SIGMA_PER_FWHM, Volume


def as_tensor(array: np.ndarray) -> torch.Tensor:
    """Convert an array to a float32 tensor on the shared device."""
    return torch.as_tensor(np.ascontiguousarray(array), device=shared_device()).float()


def regrid(volume: Volume, mm: float, fwhm: float = 0) -> Volume:
    """Resample to `mm` voxels with the same field of view and axes, blurred by `fwhm` mm."""
    data, scaling = np.ascontiguousarray(volume.data, np.float32), np.eye(4)
    for axis, (size, spacing) in enumerate(zip(volume.data.shape, volume.spacing, strict=True)):
        step = 1.0 if np.isclose(mm, spacing, rtol=1e-4) else mm / spacing
        count = max(round(size / step), 2)
        first = (size - 1 - (count - 1) * step) / 2
        scaling[axis, axis], scaling[axis, 3] = step, first
        if step != 1 or fwhm:
            weights = _weights(first + step * np.arange(count), size, step, fwhm / spacing)
            data = _along(axis, weights, data)
    return Volume(data, volume.affine @ scaling)


def resize(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resample an array to another shape, with the same field of view."""
    data = np.ascontiguousarray(image, np.float32)
    for axis, (size, count) in enumerate(zip(image.shape, shape, strict=True)):
        step = size / count
        weights = _weights(step * (np.arange(count) + 0.5) - 0.5, size, step, fwhm=0)
        data = _along(axis, weights, data)
    return data


def upsample(volume: Volume, like: Volume) -> Volume:
    """Interpolate a volume on a finer grid along the same axes. The edges extend."""
    data, voxels = volume.data, np.linalg.inv(volume.affine) @ like.affine
    assert np.allclose(voxels[:3, :3], np.diag(voxels.diagonal()[:3]), atol=1e-4), "other axes"
    for axis, (size, count) in enumerate(zip(data.shape, like.data.shape, strict=True)):
        positions = voxels[axis, 3] + voxels[axis, axis] * np.arange(count)
        data = _along(axis, _weights(positions, size, step=1, fwhm=0), data)
    return like.with_data(data)


def _weights(positions: np.ndarray, size: int, step: float, fwhm: float) -> np.ndarray:
    """(new, old): a Gaussian, then linear interpolation that widens so as not to alias."""
    old = np.arange(size)
    distance = np.abs(np.clip(positions, 0, size - 1)[:, None] - old)
    weights = np.clip(1 - distance / max(step, 1), 0, None)
    if fwhm:
        sigmas = (old[:, None] - old) / (fwhm * SIGMA_PER_FWHM)
        weights = weights @ np.where(np.abs(sigmas) < 4, np.exp(-0.5 * sigmas**2), 0)
    return weights / weights.sum(1, keepdims=True)


def _along(axis: int, weights: np.ndarray, data: np.ndarray) -> np.ndarray:
    weights = weights.astype(np.float32)
    if axis == 0:  # only here are the rows long enough for a sparse product to gain
        return (csr_array(weights) @ data.reshape(len(data), -1)).reshape(-1, *data.shape[1:])
    return weights @ data if axis == 1 else data @ weights.T


def blur(channels: torch.Tensor, sigma: float) -> torch.Tensor:
    """Smooth (..., x, y, z) by a Gaussian of `sigma` voxels, as three matrix products."""
    x, y, z = (_gaussian(size, sigma) for size in channels.shape[-3:])
    return (x @ (y @ (channels @ z.T)).flatten(-2)).view(channels.shape)


@lru_cache(256)
def _gaussian(size: int, sigma: float) -> torch.Tensor:
    return as_tensor(_weights(np.arange(size), size, 1, sigma / SIGMA_PER_FWHM))


def to_unit_cube(volume: Volume) -> np.ndarray:
    """Return the matrix from mm to `grid_sample`'s coordinates: last axis first, faces at ±1."""
    shape = np.array(volume.data.shape[-3:])
    scaling = np.c_[np.diag(2 / shape), 1 / shape - 1]
    return (scaling @ np.linalg.inv(volume.affine))[::-1]


def sample_tensor(
    channels: torch.Tensor, unit: torch.Tensor, mode: str = "bilinear"
) -> torch.Tensor:
    """Interpolate (c, x, y, z) at (n, 3) points of the unit cube, as (c, n); the edges extend."""
    grid = unit[None, None, None]
    return grid_sample(channels[None], grid, mode, "border", align_corners=False)[0, :, 0, 0]


def unit_points(volume: Volume, points: np.ndarray) -> torch.Tensor:
    """Express (n, 3) points in mm in the volume's unit cube."""
    matrix = as_tensor(to_unit_cube(volume))
    return torch.addmm(matrix[:, 3], as_tensor(points), matrix[:, :3].T)


def sample_channels(volume: Volume, points: np.ndarray) -> np.ndarray:
    """Interpolate a (c, x, y, z) volume at (n, 3) points in mm, as (c, n); the edges extend."""
    return sample_tensor(as_tensor(volume.data), unit_points(volume, points)).cpu().numpy()


def spread(amounts: np.ndarray, points: np.ndarray, like: Volume) -> Volume:
    """Share each point's amount among its nearest voxels of `like`, so that the total is kept."""
    with torch.enable_grad():  # this is interpolation's adjoint
        grid = as_tensor(np.zeros(like.data.shape)).requires_grad_()
        sample_tensor(grid[None], unit_points(like, points))[0].backward(as_tensor(amounts))
    assert grid.grad is not None
    return like.with_data(grid.grad.cpu().numpy())


def sample(
    volume: Volume, points: np.ndarray, nearest: bool = False, outside: float = 0
) -> np.ndarray:
    """Interpolate a volume at (n, 3) points in mm, with `outside` beyond its field of view."""
    return _sample_inside(as_tensor(volume.data), unit_points(volume, points), nearest, outside)


def resample(
    volume: Volume,
    like: Volume,
    nearest: bool = False,
    where: np.ndarray | None = None,
    outside: float = 0,
) -> Volume:
    """Resample `volume` to the grid of `like`, with `outside` beyond its field of view.

    Only the voxels of `where` are filled, and the rest are zero.
    """
    matrix, source = as_tensor(to_unit_cube(volume) @ like.affine), as_tensor(volume.data)
    data = np.zeros(like.data.shape, np.float32)
    steps = (as_tensor(np.arange(side)) for side in like.data.shape)
    i, j, k = (step * matrix[:, [axis]] for axis, step in enumerate(steps))
    first_plane = (j[:, :, None] + k[:, None] + matrix[:, 3, None, None]).flatten(1)
    # Plane by plane, so that the points stay in the processor's cache.
    for number, plane in enumerate(data.reshape(len(data), -1)):
        if where is None:
            plane[:] = _sample_inside(
                source, (first_plane + i[:, number, None]).T, nearest, outside
            )
        elif len(at := np.flatnonzero(where[number])):
            unit = first_plane.index_select(1, torch.as_tensor(at, device=matrix.device))
            plane[at] = _sample_inside(source, (unit + i[:, number, None]).T, nearest, outside)
    return like.with_data(data)


def _sample_inside(
    source: torch.Tensor, unit: torch.Tensor, nearest: bool, outside: float
) -> np.ndarray:
    values = sample_tensor(source[None], unit, "nearest" if nearest else "bilinear")
    return values[0].where(in_view(unit), outside).cpu().numpy()


def in_view(unit: torch.Tensor) -> torch.Tensor:
    """Say which of (n, 3) points lie inside the unit cube."""
    x, y, z = (unit.abs() <= 1).unbind(1)
    return x & y & z
