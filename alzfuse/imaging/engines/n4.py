"""N4 bias correction (Tustison et al. 2010), as ITK's filter does it, for a fixed number of steps.

ITK fits its B-splines point by point. On a grid, the same fit is a few small matrix products.
"""

import numpy as np
from scipy.interpolate import BSpline

from alzfuse.imaging.resample import regrid
from alzfuse.imaging.volume import ScanError, Volume, bounding_box

GRID_MM = 8  # enough for so smooth a field
ITERATIONS = {1: 15, 2: 25, 4: 35, 8: 25}  # by the number of the spline's spans along each axis
BINS, PADDED_BINS = 200, 512
BLUR_FWHM = 0.15  # by which the bias is taken to have blurred the histogram of log intensities
WIENER_NOISE = 0.01


def n4_field(t1: Volume, mask: np.ndarray) -> Volume:
    """Estimate the bias field within a brain mask, on a coarse grid and with a median of one."""
    box = bounding_box(mask, margin=2 * GRID_MM)
    brain = t1.cropped(box)
    brain = regrid(brain.with_data(brain.data * mask[box]), 1)
    # Picked voxels, not averages: mixing tissues would flatten the histogram that N4 sharpens.
    values = brain.data[::GRID_MM, ::GRID_MM, ::GRID_MM]
    if not (values > 0).any():
        raise ScanError("no brain was found in the T1")
    field = np.exp(log_bias(values)).astype(np.float32)
    field /= np.median(field[values > 0])
    return Volume(field, brain.affine @ np.diag([GRID_MM, GRID_MM, GRID_MM, 1]))


def log_bias(image: np.ndarray) -> np.ndarray:
    """Fit the log of the field to an image's positive voxels, with ever finer splines."""
    inside = image > 0
    logs = np.log(image[inside], dtype=float)
    field, residual = np.zeros(image.shape), np.zeros(image.shape)
    for spans, iterations in ITERATIONS.items():
        spline = _SplineFit(inside, spans)
        for _ in range(iterations):
            corrected = logs - field[inside]
            residual[inside] = corrected - _sharpened(corrected)
            field += spline(residual)
    return field


def _sharpened(logs: np.ndarray) -> np.ndarray:
    """Deconvolve the histogram, and give each log intensity its expected value without bias."""
    width = np.ptp(logs) / (BINS - 1)
    if not width:
        return logs
    centres = logs.min() + width * (np.arange(PADDED_BINS) - (PADDED_BINS - BINS) // 2)
    share, lower = np.modf((logs - centres[0]) / width)
    bins = lower.astype(int)
    histogram = np.bincount(np.r_[bins, bins + 1], np.r_[1 - share, share], PADDED_BINS)

    fwhm, distance = BLUR_FWHM / width, np.fft.fftfreq(PADDED_BINS, 1 / PADDED_BINS)
    gaussian = 2 * np.sqrt(np.log(2) / np.pi) / fwhm * 0.5 ** ((2 * distance / fwhm) ** 2)
    blur = np.fft.rfft(gaussian).real

    def filtered(counts: np.ndarray, response: np.ndarray) -> np.ndarray:
        return np.fft.irfft(np.fft.rfft(counts) * response)

    sharp = filtered(histogram, blur / (blur**2 + WIENER_NOISE)).clip(0)
    expected = filtered(sharp * centres, blur) / filtered(sharp, blur).clip(1e-12)
    return expected[bins] * (1 - share) + expected[bins + 1] * share


class _SplineFit:
    """Approximates values in a mask by a cubic B-spline (Lee, Wolberg and Shin 1997)."""

    def __init__(self, mask: np.ndarray, spans: int) -> None:
        knots = np.arange(-3, spans + 4)
        self.bases = [
            BSpline.design_matrix(np.linspace(0, spans, side), knots, 3).toarray()
            for side in mask.shape
        ]
        self.gathering = [(each**3 / (each**2).sum(1, keepdims=True)).T for each in self.bases]
        self.totals = _separable([each.T**2 for each in self.bases], mask).clip(1e-300)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the spline on the whole grid. `values` are zero outside the mask."""
        return _separable(self.bases, _separable(self.gathering, values) / self.totals)


def _separable(matrices: list[np.ndarray], data: np.ndarray) -> np.ndarray:
    """Multiply each axis by its (new, old) matrix."""
    for matrix in matrices:
        data = np.tensordot(data, matrix, (0, 1))
    return data
