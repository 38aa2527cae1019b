"""Tissue fractions of a bias-corrected, brain-masked T1."""

import numpy as np

CSF, GREY, WHITE = 0, 1, 2


def tissue_levels(values: np.ndarray) -> np.ndarray:
    """Estimate the intensities of CSF, grey and white matter by k-medians of a brain's voxels."""
    ordered = np.sort(values[:: max(len(values) // 100_000, 1)])
    levels = np.quantile(ordered, [0.05, 0.45, 0.85])
    for _ in range(30):
        edges = np.r_[0, np.searchsorted(ordered, (levels[:-1] + levels[1:]) / 2), len(ordered) - 1]
        levels = ordered[(edges[:-1] + edges[1:]) // 2]
    return levels


def tissue_fractions(brain: np.ndarray) -> np.ndarray:
    """Estimate the (3, ...) fractions of CSF, grey and white matter in a masked T1.

    They are linear in intensity between the tissues' levels, and zero outside the brain.
    """
    inside = brain > 0
    values = brain[inside]
    csf_level, grey_level, white_level = tissue_levels(values)
    least_gap = 1e-6 * white_level
    csf = np.clip((grey_level - values) / max(grey_level - csf_level, least_gap), 0, 1)
    white = np.clip((values - grey_level) / max(white_level - grey_level, least_gap), 0, 1)
    fractions = np.zeros((3, *brain.shape), np.float32)
    for fraction, share in zip(fractions, (csf, 1 - csf - white, white), strict=True):
        fraction[inside] = share
    return fractions
