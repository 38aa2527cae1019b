"""What disease and a restless patient do to a real head's T1. Tests use these too."""

import numpy as np
from scipy import fft
from scipy.ndimage import distance_transform_edt, gaussian_filter

from alzfuse.imaging.volume import Volume
from benchmarks.heads import Head

LINES_PER_POSE = 2


def white_level(head: Head) -> float:
    return float(np.median(head.t1().data[np.isin(head.labels().data, head.scheme.white)]))


def with_atrophy(head: Head, ventricles_mm: float = 8, cortex_mm: float = 1.5) -> Volume:
    """CSF takes the place of tissue: around the ventricles, and wherever it meets the cortex.

    The cerebellum and brainstem lose a third as much as the cortex.
    """
    t1, labels = head.t1(), head.labels().data
    mm = float(t1.spacing.mean())
    ventricles = np.isin(labels, head.scheme.ventricles)
    hindbrain = np.isin(labels, head.scheme.hindbrain)
    csf = np.quantile(t1.data[ventricles], 0.25)
    depth = distance_transform_edt(t1.data > csf + 0.3 * (white_level(head) - csf), mm)
    lost = np.clip((np.where(hindbrain, cortex_mm / 3, cortex_mm) - depth) / mm + 1, 0, 1)
    lost[(distance_transform_edt(~ventricles, mm) < ventricles_mm) & ~hindbrain] = 1
    lost = gaussian_filter(lost * (labels > 0), 0.5 / mm)
    return t1.with_data((t1.data + lost * (csf - t1.data)).astype(np.float32))


def with_motion(t1: Volume, mm: float, seed: int, axis: int = 1) -> Volume:
    """For half of the time the head lies elsewhere, by an SD of `mm` along each axis.

    `axis` is that of phase encoding. The lines that set the image's position are left alone.
    """
    random, lines = np.random.default_rng(seed), t1.data.shape[axis]
    poses = random.normal(0, mm, (lines, 3)) * (random.random((lines, 1)) < 0.5)
    shifts = np.repeat(poses, LINES_PER_POSE, axis=0)[:lines]
    shifts[[-2, -1, 0, 1, 2]] = 0
    frequencies = np.meshgrid(
        *map(fft.fftfreq, t1.data.shape, t1.spacing), indexing="ij", sparse=True
    )
    along = frequencies[axis].shape
    turns = sum(f * shift.reshape(along) for f, shift in zip(frequencies, shifts.T, strict=True))
    moved = fft.ifftn(fft.fftn(t1.data) * np.exp(2j * np.pi * turns).astype(np.complex64))
    return t1.with_data(np.abs(moved))


def with_noise(t1: Volume, sd: float, seed: int) -> Volume:
    """Rician, as in a magnitude image."""
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *t1.data.shape), np.float32)
    return t1.with_data(np.hypot(t1.data + sd * real, sd * imaginary))
