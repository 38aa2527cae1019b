"""The selected regions, painted on slices of the template."""

from typing import Any

import numpy as np
from matplotlib import colormaps

from alzfuse.cohort.parcels import own_regions
from alzfuse.imaging.slices import plane_points
from alzfuse.report.drawing import MUTED, WIDTH, Chart, canvas
from alzfuse.report.results import Results

# Axis and MNI millimetres: through the hippocampus and amygdala, the midline and the parietal lobe.
CUTS = ((0, -26), (0, -6), (1, -6), (1, -26), (2, -16), (2, 34))
BRAIN_BOX = (np.arange(-75, 76), np.arange(-110, 76), np.arange(-72, 86))  # MNI millimetres
SHADES = colormaps["YlOrRd"]


def region_map(results: Results) -> Chart | None:
    rows: dict[str, list[dict[str, Any]]] = {}
    for model, found in results["regions"].items():
        for each in found:
            rows.setdefault(f"{model}: {each['modality'].upper()} features", []).append(each)
    if not rows:
        return None
    from alzfuse.imaging.anatomy.atlas import load_atlas

    atlas = load_atlas()
    template, affine = atlas.template.data, atlas.template.affine
    pitch = 2.1
    figure, axes = canvas(WIDTH, pitch * len(rows) + 0.55)
    for row, (title, regions) in enumerate(rows.items()):
        share = np.zeros(template.shape, np.float32)
        for each in sorted(regions, key=lambda each: each["folds"]):
            np.put(share, _voxels(each["region"]), each["folds"] / each["of"])
        top, left = row * pitch + 0.25, 0.1
        axes.text(left, top - 0.05, title, weight="bold")
        for axis, millimetres in CUTS:
            picture = _paint(*(_cut(each, affine, axis, millimetres) for each in (template, share)))
            height, width = np.array(picture.shape[:2]) / 106
            middle = top + 0.84
            extent = (left, left + width, middle + height / 2, middle - height / 2)
            axes.imshow(picture, extent=extent, interpolation="none", aspect="auto")
            place = f"{'xyz'[axis]} = {millimetres}".replace("-", "−")
            axes.text(left + width / 2, top + 1.75, place, color=MUTED, size=8, ha="center")
            left += width + 0.1
    bottom = pitch * len(rows) + 0.42
    scale = _shade(np.linspace(0, 1, 64)[None])
    axes.imshow(
        scale, extent=(4.3, 5.8, bottom, bottom - 0.12), interpolation="none", aspect="auto"
    )
    axes.text(4.22, bottom - 0.02, "selected in few folds", color=MUTED, size=8.5, ha="right")
    axes.text(5.88, bottom - 0.02, "in all", color=MUTED, size=8.5)
    axes.set(xlim=(0, WIDTH), ylim=(pitch * len(rows) + 0.55, 0))
    caption = (
        "On the MNI152 template, with the left hemisphere on the left. Where regions overlap, the "
        "one selected more often shows. Selection is univariate, and shows no cause."
    )
    if results.partial:
        caption += " Regions are drawn whole, though the scans cover only part of them."
    return Chart("The regions that were selected", caption, figure)


def _voxels(region: str) -> np.ndarray:
    """Where a region of the atlas, or else a person's own region, lies on the template."""
    from alzfuse.imaging.anatomy.atlas import load_atlas

    if region in load_atlas().regions or region not in own_regions():
        return load_atlas().regions.get(region, np.zeros(0, int))
    from alzfuse.imaging.anatomy.cerebra import own_region_mask

    return np.flatnonzero(own_region_mask(region))


def _cut(volume: np.ndarray, affine: np.ndarray, axis: int, millimetres: int) -> np.ndarray:
    """A slice of the brain's box, from a volume on the template's grid."""
    points = plane_points(axis, millimetres, BRAIN_BOX)
    voxels = np.rint((points - affine[:3, 3]) / affine.diagonal()[:3]).astype(int)
    return volume[*np.moveaxis(voxels, -1, 0)]


def _shade(share: np.ndarray) -> np.ndarray:
    return SHADES(0.15 + 0.7 * share)[..., :3]


def _paint(anatomy: np.ndarray, share: np.ndarray) -> np.ndarray:
    grey = 0.25 + 0.7 * np.round(anatomy / anatomy.max() * 24)[..., None] / 24  # few levels: small
    picture = np.where(share[..., None] > 0, 0.25 * grey + 0.75 * _shade(share), grey)
    return np.where(anatomy[..., None] > 0, picture, 1)
