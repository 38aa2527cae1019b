"""Rows of grey images, each under a coloured map."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from alzfuse.core.files import atomic
from alzfuse.imaging.slices import AXIAL, CORONAL, SAGITTAL, upright_slice

Panel = tuple[np.ndarray, np.ndarray]
ROWS_PER_COLUMN = 3


def three_planes(image: np.ndarray, heat: np.ndarray) -> list[Panel]:
    """Axial, coronal and sagittal cuts of volumes in RAS order, through the map's peak."""
    peak = np.unravel_index(np.abs(heat).argmax(), heat.shape)
    cuts = [(axis, int(peak[axis])) for axis in (AXIAL, CORONAL, SAGITTAL)]
    return [(upright_slice(image, *cut), upright_slice(heat, *cut)) for cut in cuts]


def draw_rows(path: Path, title: str, rows: Mapping[str, list[Panel]]) -> None:
    """Save captioned rows of panels as a PNG. Maps run from -1, in blue, to 1, in red."""
    from matplotlib.figure import Figure

    across, down = -(-len(rows) // ROWS_PER_COLUMN), min(len(rows), ROWS_PER_COLUMN)
    cuts = len(next(iter(rows.values())))
    figure = Figure(figsize=(max(1.7 * cuts * across, 7), 2.1 * down + 0.4), layout="constrained")
    figure.suptitle(title)
    cells = figure.subfigures(down, across, squeeze=False).T.flat
    for cell, (caption, panels) in zip(cells, rows.items(), strict=False):
        cell.suptitle(caption, fontsize=9, parse_math=False)
        for axes, (image, heat) in zip(
            cell.subplots(1, cuts, squeeze=False)[0], panels, strict=True
        ):
            axes.imshow(
                np.where(image == 0, image.min(), image), cmap="gray", interpolation="bilinear"
            )
            opacity = 0.85 * np.abs(heat).clip(0, 1) ** 0.6
            axes.imshow(heat, cmap="bwr", vmin=-1, vmax=1, alpha=opacity)
            axes.set_axis_off()
    with atomic(path) as partial:
        figure.savefig(partial, format="png", dpi=110)
