"""Tracers, diseases and faults of PET, simulated on a real labelled head. Tests use these too."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, uniform_filter1d
from scipy.sparse import csr_array

from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.volume import Volume
from alzfuse.simulate.scanner import smooth_noise
from benchmarks.heads import Head

ATTENUATION_PER_MM = 0.0096  # of water, at 511 keV
STEP_MM, ANGLES, ITERATIONS = 4, 48, 30


@dataclass(frozen=True)
class Pattern:
    """Uptake, where that of the cerebellar and deep grey matter is one."""

    left_cortex: float
    right_cortex: float
    white: float
    scalp: float
    meninges: float = 0.3


PATTERNS = {
    "tau, negative": Pattern(1.05, 1.05, 1.1, 0.6),
    "tau, high": Pattern(3, 3, 1.3, 0.6),
    "tau, one-sided": Pattern(3, 1.1, 1.1, 0.6),
    "tau, in the meninges": Pattern(1, 1, 0.8, 1.2, 2.5),
    "amyloid, negative": Pattern(0.9, 0.9, 2.2, 0.6),
    "amyloid, positive": Pattern(2.4, 2.4, 2.2, 0.6),
    "FDG": Pattern(1.2, 1.2, 0.3, 0.12, 0.05),
}


def uptake_of(head: Head, pattern: Pattern, random: np.random.Generator) -> Volume:
    """On a head with MUSE's labels, whose odd cortical numbers are on the left."""
    labels, t1 = head.labels(), head.t1()
    numbers, brain = labels.data, labels.data > 0
    patches = np.exp(0.15 * smooth_noise(random, brain.shape, 12))
    cortex = np.where(numbers % 2, pattern.left_cortex, pattern.right_cortex) * patches
    uptake = np.where(numbers >= 100, cortex, 1)
    uptake[np.isin(numbers, head.scheme.white)] = pattern.white
    uptake[np.isin(numbers, head.scheme.csf)] = 0.1
    flesh = (t1.data > 0.25 * np.median(t1.data[brain])) * pattern.scalp
    near = distance_transform_edt(~brain, sampling=labels.spacing) < 5
    around = np.where(near, pattern.meninges, flesh)
    around *= np.exp(0.2 * smooth_noise(random, brain.shape, 6))
    return labels.with_data(np.where(brain, uptake, around).astype(np.float32))


def uncorrected(uptake: Volume, body: Volume) -> Volume:
    """Projected through `body` as water, and reconstructed by MLEM as if nothing were absorbed."""
    coarse, water = regrid(uptake, STEP_MM), regrid(body, STEP_MM)
    width, depth, slices = coarse.data.shape
    project = _projector(width, depth)
    activity, chords = (project @ each.data.reshape(-1, slices) for each in (coarse, water))
    counts = activity.clip(0) * np.exp(-ATTENUATION_PER_MM * STEP_MM * chords)
    image = np.ones((width * depth, slices), np.float32)
    for _ in range(ITERATIONS):
        image *= project.T @ (counts / (project @ image + 1e-12)) / ANGLES
    image *= coarse.data.sum() / image.sum()  # so that a scanner adds as much noise to it
    return resample(coarse.with_data(image.reshape(coarse.data.shape)), uptake)


def _projector(width: int, depth: int) -> csr_array:
    """From a slice's pixels to parallel lines at each angle."""
    x, y = np.indices((width, depth)).reshape(2, -1) - np.array([[width], [depth]]) / 2
    angles = np.linspace(0, np.pi, ANGLES, endpoint=False)[:, None]
    bins = width + depth
    lines = x * np.cos(angles) + y * np.sin(angles) + bins * (np.arange(ANGLES)[:, None] + 0.5)
    below, share = np.divmod(lines.ravel(), 1)
    places = np.r_[below, below + 1].astype(int), np.tile(np.arange(x.size), 2 * ANGLES)
    return csr_array((np.r_[1 - share, share], places), dtype=np.float32)


def with_thick_slices(volume: Volume) -> Volume:
    """Three axial slices made one."""
    data = uniform_filter1d(volume.data, 3, axis=2)[:, :, ::3]
    return Volume(data.copy(), volume.affine @ np.diag([1, 1, 3, 1]))
