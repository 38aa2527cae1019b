"""Slices as every picture shows them: right, anterior and superior are to the right or up."""

from collections.abc import Sequence

import numpy as np

SAGITTAL, CORONAL, AXIAL = 0, 1, 2  # the RAS axis that each plane cuts


def upright_slice(data: np.ndarray, axis: int, index: int) -> np.ndarray:
    """Cut an array in RAS order across `axis`, as a picture's (rows, columns, ...)."""
    return np.rot90(data.take(index, axis))


def plane_points(axis: int, position: float, spans: Sequence[np.ndarray]) -> np.ndarray:
    """Return the (rows, columns, 3) RAS points of the plane that cuts `axis` at `position`.

    `spans` are the ascending coordinates to show along x, y and z. That of `axis` is not used.
    """
    sides = [np.array([position]) if each == axis else spans[each] for each in range(3)]
    return upright_slice(np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1), axis, 0)


def grey_pixels(values: np.ndarray) -> np.ndarray:
    """Turn a slice into (rows, columns, 3) bytes, white at all but its brightest values."""
    scaled = np.clip(values / (np.quantile(values, 0.998) or 1), 0, 1) * 255
    return np.repeat(scaled.astype(np.uint8)[..., None], 3, axis=2)
