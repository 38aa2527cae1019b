"""Tissue fractions of a bias-corrected, brain-masked T1."""

import numpy as np

CSF, GREY, WHITE = 0, 1, 2
TISSUES = ("csf", "grey", "white")


def tissue_levels(values: np.ndarray) -> np.ndarray:
    """Estimate the intensities of CSF, grey and white matter by k-medians of a brain's voxels."""
    ordered = np.sort(values[:: max(len(values) // 100_000, 1)])
    levels = np.quantile(ordered, [0.05, 0.45, 0.85])
    for _ in range(30):
        edges = np.r_[0, np.searchsorted(ordered, (levels[:-1] + levels[1:]) / 2), len(ordered) - 1]
        levels = ordered[(edges[:-1] + edges[1:]) // 2]
    return levels


def on_tissue_scale(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Map intensities so that the `levels` of CSF, grey and white matter become 0, 0.5 and 1."""
    csf, grey, white = map(float, levels)
    gaps = (max(gap, 1e-6 * white) for gap in (grey - csf, white - grey))
    darker, brighter = (np.float32(0.5 / gap) for gap in gaps)
    return 0.5 + (values - grey) * np.where(values < grey, darker, brighter)


def normalised(t1: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Put a brain on the tissues' scale, with zero outside `mask`."""
    values, scaled = t1[mask], np.zeros(t1.shape, np.float32)
    scaled[mask] = np.clip(on_tissue_scale(values, tissue_levels(values)), 0, 1.1)
    return scaled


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
