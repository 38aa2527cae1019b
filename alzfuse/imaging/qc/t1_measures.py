"""The numbers by which a T1 is judged. `t1_limits` holds their limits."""

import numpy as np
from scipy.ndimage import binary_erosion

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.zones import load_zones, near_brain
from alzfuse.imaging.resample import regrid
from alzfuse.imaging.volume import Volume, bounding_box

EXCESS_MM = 6
EVERY_OTHER = (slice(None, None, 2),) * 3  # from a 1 mm grid to a 2 mm one


def shape_measures(to_mni: np.ndarray) -> dict[str, float]:
    """Measure the head against the template: its volume, extreme scale factors and shear."""
    linear = np.linalg.inv(to_mni[:3, :3])
    scales = np.linalg.svd(linear, compute_uv=False)
    axes = linear / np.linalg.norm(linear, axis=0)
    return {
        "head_size": float(np.linalg.det(linear)),
        "least_scale": float(scales.min()),
        "most_scale": float(scales.max()),
        "shear": float(np.abs(axes.T @ axes - np.eye(3)).max()),
    }


def mask_measures(mask_mni: np.ndarray) -> dict[str, float]:
    """Measure a brain mask's Dice overlap with the template's, and the share that it covers."""
    template = load_atlas().brain
    shared, own, whole = (
        int(np.count_nonzero(m)) for m in (mask_mni & template, mask_mni, template)
    )
    return {"mask_overlap": 2 * shared / (own + whole), "t1_coverage": shared / whole}


def mask_excess(brain: Volume) -> float:
    """Measure the share of a brain, placed in MNI152, that lies well outside the template's."""
    sparse = Volume(brain.data[EVERY_OTHER] > 0, brain.affine @ np.diag([2, 2, 2, 1]))
    return float(1 - near_brain(sparse.points(sparse.data), EXCESS_MM).mean())


def tissue_measures(t1_mni: Volume, mask_mni: np.ndarray) -> dict[str, float]:
    """Measure the share of missing values, and how much brighter white matter is than cortex.

    The top tenth of each is tissue even where CSF or lesions have taken much of its place.
    """
    zones = load_zones()
    image = regrid(t1_mni, 2).data
    inside, filled = mask_mni[EVERY_OTHER] & zones.deep, t1_mni.data[EVERY_OTHER] > 0
    white, grey = (image[zone & filled] for zone in (zones.white, zones.grey))
    ratio = np.quantile(white, 0.9) / np.quantile(grey, 0.9) if white.size and grey.size else 0
    return {
        "t1_gaps": float((inside & ~filled).sum() / max(inside.sum(), 1)),
        "t1_white_over_grey": float(ratio),
    }


def reference_coverage(image_mni: np.ndarray) -> float:
    """Measure the share of the inferior cerebellum in which an image has values."""
    return float((image_mni.ravel()[load_atlas().reference] != 0).mean())


def contrast(t1_mni: Volume) -> float:
    """Correlate a T1 with the template inside the brain. Large ventricles lower the result."""
    box = bounding_box(load_atlas().brain)
    own, template = (regrid(each.cropped(box), 2) for each in (t1_mni, load_atlas().template))
    inside = binary_erosion((own.data > 0) & (template.data > 0), iterations=5)
    if inside.sum() < 1000:
        return 0.0
    values = regrid(own, 2, 6).data[inside]
    return float(np.nan_to_num(np.corrcoef(values, template.data[inside])[0, 1]))


def edge_measures(t1: Volume) -> dict[str, float]:
    """Measure the whole head's sharpness, which tells a T1 from a PET, and edges over grain."""
    image = regrid(t1, 2)
    fine, medium, coarse = (regrid(image, 2, fwhm).data / image.data.max() for fwhm in (2, 6, 10))
    head = coarse > 0.2 * np.quantile(coarse[::2, ::2, ::2], 0.99)
    steep, flattened = (
        np.quantile(sum(slope[head] ** 2 for slope in np.gradient(data)), 0.99)
        for data in (fine, coarse)
    )
    grain, edges = np.quantile(np.abs(fine - medium)[head] / coarse[head], [0.25, 0.95])
    return {
        "t1_sharpness": float(np.sqrt(steep / max(flattened, 1e-12))),
        "t1_edges_over_grain": float(edges / max(grain, 1e-4)),
    }
