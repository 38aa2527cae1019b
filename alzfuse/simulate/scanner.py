"""What a scanner does to a head: pose, grid, blur, bias field and noise."""

import numpy as np
from nibabel.affines import from_matvec
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.volume import SIGMA_PER_FWHM, Volume


def random_pose(random: np.random.Generator, degrees: float, mm: float) -> np.ndarray:
    """Draw a turn of up to `degrees` about the origin, and a shift of up to `mm` on each axis."""
    axis = random.normal(size=3)
    turn = axis / np.linalg.norm(axis) * degrees * random.uniform(0.3, 1)
    return from_matvec(
        Rotation.from_rotvec(turn, degrees=True).as_matrix(), random.uniform(-mm, mm, 3)
    )


def empty_grid(centre: np.ndarray, shape: tuple[int, int, int], mm: float) -> Volume:
    """Return a volume of zeros with `mm` voxels, centred on a point in mm."""
    corner = centre - mm * (np.array(shape) - 1) / 2
    return Volume(np.zeros(shape, np.float32), from_matvec(mm * np.eye(3), corner))


def smooth_noise(random: np.random.Generator, shape: tuple[int, ...], knots: int) -> np.ndarray:
    """Draw a smooth field with an SD near one, and about `knots` hills and valleys per axis."""
    field = random.normal(size=(knots,) * 3).astype(np.float32)
    for size in shape:
        bumps = np.exp(-((np.linspace(0, knots - 1, size)[:, None] - np.arange(knots)) ** 2))
        bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
        field = np.tensordot(field, bumps.astype(np.float32), axes=(0, 1))
    return field


def acquire_t1(head: Volume, grid: Volume, random: np.random.Generator) -> Volume:
    """Simulate a T1 on `grid`, with a bias field and Rician noise. White matter is 1 in `head`."""
    signal = resample(head, grid).data * np.exp(0.08 * smooth_noise(random, grid.data.shape, 3))
    real, imaginary = 0.015 * random.standard_normal((2, *signal.shape), np.float32)
    return grid.with_data(np.hypot(signal + real, imaginary))


def acquire_pet(
    uptake: Volume, grid: Volume, random: np.random.Generator, fwhm: float, noise: float
) -> Volume:
    """Simulate a PET on `grid`, blurred by `fwhm` mm.

    `noise` is the SD where uptake is one. Like a real scan's, it is smooth and grows with uptake.
    """
    signal = resample(regrid(uptake, float(uptake.spacing.min()), fwhm), grid).data
    grain = random.standard_normal(signal.shape, np.float32)
    grain = gaussian_filter(grain, 4 * SIGMA_PER_FWHM / grid.spacing)
    grain *= noise / grain.std() * np.sqrt(np.maximum(signal, 0) + 0.02)
    return grid.with_data(np.abs(signal + grain))
