"""The numbers by which a scan is judged. `qc` holds their limits."""

import numpy as np
from scipy.ndimage import binary_erosion

from alzfuse.imaging.atlas import load_atlas
from alzfuse.imaging.resample import regrid, sample
from alzfuse.imaging.rigid import Anatomy
from alzfuse.imaging.volume import Volume, bounding_box, move_points

OFF_TARGET_MM = (3, 9)


def shape_measures(to_mni: np.ndarray) -> dict[str, float]:
    """How the head differs from the template: in volume, along any one direction, and in shear."""
    linear = np.linalg.inv(to_mni[:3, :3])
    scales = np.linalg.svd(linear, compute_uv=False)
    axes = linear / np.linalg.norm(linear, axis=0)
    return {
        "head_size": float(np.linalg.det(linear)),
        "least_scale": float(scales.min()),
        "most_scale": float(scales.max()),
        "shear": float(np.abs(axes.T @ axes - np.eye(3)).max()),
    }


def mask_measures(mask_mni: np.ndarray, t1_mni: np.ndarray) -> dict[str, float]:
    template = load_atlas().brain
    shared, own, whole = (
        int(np.count_nonzero(m)) for m in (mask_mni & template, mask_mni, template)
    )
    return {
        "mask_overlap": 2 * shared / (own + whole),
        "t1_coverage": shared / whole,
        "t1_gaps": 1 - np.count_nonzero(t1_mni) / max(own, 1),
    }


def reference_coverage(image_mni: np.ndarray) -> float:
    return float((image_mni.ravel()[load_atlas().reference] != 0).mean())


def contrast(t1_mni: Volume) -> float:
    """Whether the inside of the brain looks like a T1's; its outline would match any modality."""
    box = bounding_box(load_atlas().brain)
    own, template = (regrid(each.cropped(box), 2) for each in (t1_mni, load_atlas().template))
    inside = binary_erosion((own.data > 0) & (template.data > 0), iterations=5)
    if inside.sum() < 1000:
        return 0.0
    values = regrid(own, 2, 6).data[inside]
    return float(np.nan_to_num(np.corrcoef(values, template.data[inside])[0, 1]))


def edge_measures(t1: Volume) -> dict[str, float]:
    """What tells a T1 from a PET, which is blurred, or else grainy all over."""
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


def stripes(volume: Volume) -> float:
    """By what share the worst slice is brighter or darker than its two neighbours."""
    worst = 0.0
    for axis in range(3):
        slices = np.moveaxis(volume.data, axis, 0)[:, ::4, ::4].reshape(volume.data.shape[axis], -1)
        before, after = slices[:-2], slices[2:]
        bright = np.minimum(before, after) > 0.25 * np.quantile(slices[::3], 0.99)
        counts = bright.sum(1)
        for i in np.flatnonzero(counts > max(0.5 * counts.max(), 50)):
            ratio = 2 * slices[i + 1, bright[i]] / (before[i, bright[i]] + after[i, bright[i]])
            worst = max(worst, abs(float(np.sort(ratio)[len(ratio) // 2]) - 1))
    return worst


def uptake_around_brain(pet: Volume, to_t1: np.ndarray, anatomy: Anatomy) -> float:
    """Mean uptake in the meninges and skull, from where it can spill into the cortex."""
    distance = anatomy.distance
    shell = distance.points(
        (distance.data >= OFF_TARGET_MM[0]) & (distance.data <= OFF_TARGET_MM[1])
    )
    values = sample(pet, move_points(np.linalg.inv(to_t1), shell))
    return float(values[values != 0].mean()) if values.any() else 0.0
