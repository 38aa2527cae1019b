"""Tracers, diseases and faults of PET, simulated on a real labelled head. Tests use these too."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, rotate, uniform_filter1d

from alzfuse.imaging.resample import regrid, resample
from alzfuse.imaging.volume import Volume
from alzfuse.simulate.scanner import smooth_noise
from benchmarks.heads import Head, uniform_uptake

ATTENUATION_PER_MM = 0.0096  # of water, at 511 keV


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
    return labels.holding(np.where(brain, uptake, around).astype(np.float32))


def surviving_share(head: Head) -> Volume:
    """Of each voxel's photon pairs, over lines in the axial plane: an uncorrected scan's loss."""
    inside = uniform_uptake(head)
    body = regrid(inside, 6)
    padded, shares = np.pad(body.data, ((8, 8), (8, 8), (0, 0))), []
    for angle in range(0, 180, 15):
        chords = 6 * rotate(padded, angle, reshape=False, order=1).sum(0)
        lines = np.broadcast_to(np.exp(-ATTENUATION_PER_MM * chords), padded.shape)
        shares.append(rotate(lines, -angle, reshape=False, order=1, mode="nearest"))
    return resample(body.holding(np.mean(shares, axis=0)[8:-8, 8:-8]), inside)


def with_thick_slices(volume: Volume) -> Volume:
    """Three axial slices made one."""
    data = uniform_filter1d(volume.data, 3, axis=2)[:, :, ::3]
    return Volume(data.copy(), volume.affine @ np.diag([1, 1, 3, 1]))
