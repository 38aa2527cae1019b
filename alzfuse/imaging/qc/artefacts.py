"""Noise and ghosting in a T1, as shares of the white matter's intensity.

Both are measured in the pons and the middle of the cerebellum. Dementia largely spares them,
and every scan has them, even one whose air is masked, zeroed or full of noise.
"""

import numpy as np
from scipy.ndimage import convolve1d

from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.volume import Volume, move_points

CENTRE, RADII = np.array([0, -48, -36]), np.array([40, 32, 16])  # an ellipsoid, in MNI mm
MARGIN_MM = 10
MIN_VOXELS = 1000
SMOOTHING, CURVATURE = np.array([1, 2, 1]) / np.sqrt(6), np.array([1, -2, 1]) / np.sqrt(6)
# How much the anatomy itself varies along x, y and z in sound scans, relative to y.
ANATOMY_VARIATION = np.array([1.35, 1, 2.2])
NOISE_ALLOWANCE = 1.1  # real noise is not quite white
TRIMMED_MEAN_PER_SD = 0.5606  # of the smallest 80% of a normal variable's magnitudes


def artefact_measures(t1: Volume, to_mni: np.ndarray) -> dict[str, float]:
    """Measure `t1_noise` and `t1_ghosting`; neither if the cerebellum is out of view.

    `t1` is the raw scan, since resampling hides noise.
    """
    corners = CENTRE + (RADII + MARGIN_MM) * (2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1)
    voxels = move_points(np.linalg.inv(to_mni @ t1.affine), corners).clip(0).astype(int)
    fine = t1.cropped(tuple(map(slice, voxels.min(0), voxels.max(0) + 1)))
    if min(fine.data.shape) < 3:
        return {}
    coarse = regrid(fine, 2)
    zone = _in_ellipsoid(coarse.moved(to_mni))
    if zone.sum() < MIN_VOXELS:
        return {}
    smooth = regrid(coarse, 2, 6).data
    level = float(np.quantile(smooth[zone], 0.85))
    # The brightest quarter is white matter. Noise needs less care to avoid the cortex.
    bright, white = (zone & (smooth >= np.quantile(smooth[zone], q)) for q in (0.5, 0.75))
    noise = _noise(fine.data, resample(coarse.with_data(bright), fine, nearest=True).data > 0)
    ghosting = _ghosting(coarse.moved(to_mni), white, _noise(coarse.data, bright))
    # Smaller voxels are noisier, but their noise averages out on our 1 mm grid.
    averaging = min(float(np.sqrt(fine.spacing.prod())), 1)
    return {"t1_noise": averaging * noise / level, "t1_ghosting": ghosting / level}


def _in_ellipsoid(image: Volume) -> np.ndarray:
    """Mark the positive voxels within the ellipsoid, of an image in MNI152."""
    zone = image.data > 0
    zone[zone] = np.linalg.norm((image.points(zone) - CENTRE) / RADII, axis=1) < 1
    return zone


def _noise(data: np.ndarray, where: np.ndarray) -> float:
    """Curvature along all three axes at once, which noise has and anatomy hardly does."""
    return _filtered_sd(data, [CURVATURE] * 3, where)


def _ghosting(image: Volume, white: np.ndarray, noise: float) -> float:
    """Ripples of 4 to 8 mm along the worst axis, beyond what noise explains.

    Motion repeats edges along the axis of phase encoding, and leaves the other axes smoother.
    """
    ripples = []
    for axis, direction in enumerate((image.affine[:3, :3] / image.spacing).T):
        kernels = [CURVATURE if each == axis else SMOOTHING for each in range(3)]
        variance = _filtered_sd(image.data, kernels, white) ** 2 - (NOISE_ALLOWANCE * noise) ** 2
        ripples.append(np.sqrt(max(variance, 0)) / np.linalg.norm(ANATOMY_VARIATION * direction))
    return float(max(ripples))


def _filtered_sd(data: np.ndarray, kernels: list[np.ndarray], where: np.ndarray) -> float:
    """Filter, then take an SD robust to vessels and edges. Unit kernels keep white noise's SD."""
    for axis, kernel in enumerate(kernels):
        data = convolve1d(data, kernel, axis)
    sizes = np.sort(np.abs(data[where]))
    return float(sizes[: int(0.8 * len(sizes))].mean(dtype=float) / TRIMMED_MEAN_PER_SD)
