"""Registration through ANTsPy. What goes in and comes out is in RAS, not in ITK's LPS."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from alzfuse.core.errors import InputError
from alzfuse.imaging.resample import regrid
from alzfuse.imaging.transforms import Warp
from alzfuse.imaging.volume import FLIP_RAS_LPS, Volume

SYN_STORED_MM = 2


def to_ants(volume: Volume) -> Any:
    """Convert a volume to an ANTs image."""
    import ants

    lps = FLIP_RAS_LPS @ volume.affine
    return ants.from_numpy(
        volume.data.astype(np.float32),
        origin=tuple(lps[:3, 3]),
        spacing=tuple(volume.spacing),
        direction=lps[:3, :3] / volume.spacing,
    )


def register(moving: Volume, fixed: Volume, rigid: bool) -> np.ndarray:
    """Fit the matrix from `moving`'s space to `fixed`'s, with ANTsPy's own presets."""
    with _registration(moving, fixed, "Rigid" if rigid else "Affine") as file:
        return read_matrix(file)


def syn(fixed: Volume, moving: Volume) -> Warp:
    """Fit the warp that takes a point of `fixed` to its match in `moving`, with ANTsPy's SyN."""
    import ants

    with _registration(moving, fixed, "SyNOnly", initial_transform="Identity") as file:
        shifts = np.moveaxis(ants.image_read(file).numpy() * FLIP_RAS_LPS.diagonal()[:3], -1, 0)
    parts = [regrid(fixed.with_data(part), SYN_STORED_MM) for part in shifts]
    return Warp(parts[0].with_data(np.stack([part.data for part in parts])))


@contextmanager
def _registration(moving: Volume, fixed: Volume, kind: str, **options: Any) -> Iterator[str]:
    """Yield the file of the fitted transform."""
    import ants

    ants.config._random_seed = 1  # `random_seed=` would be ignored
    scaled = moving.with_data(moving.data / moving.data.max())
    with tempfile.TemporaryDirectory() as scratch:
        try:
            result = ants.registration(
                to_ants(fixed), to_ants(scaled), kind, outprefix=f"{scratch}/", **options
            )
            yield result["fwdtransforms"][0]
        except (RuntimeError, IndexError) as error:
            # No verdict on the scan: ANTs says the same when it lacks memory or disk space.
            raise InputError(
                f"ANTs failed ({error}). Check the free memory and the room in "
                f"{tempfile.gettempdir()}, and run again"
            ) from None


def read_matrix(path: str) -> np.ndarray:
    """Read an ITK transform (fixed to moving, LPS, about a centre) as moving to fixed in RAS."""
    import ants

    transform = ants.read_transform(path)
    linear, shift = transform.parameters[:9].reshape(3, 3), transform.parameters[9:]
    centre = transform.fixed_parameters
    lps = np.eye(4)
    lps[:3] = np.c_[linear, shift + centre - linear @ centre]
    return np.linalg.inv(FLIP_RAS_LPS @ lps @ FLIP_RAS_LPS)
