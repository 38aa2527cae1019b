"""A visit's QC picture: three planes of each scan as it came, then with the template's outlines."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from alzfuse.core.files import atomic
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.zones import near_brain
from alzfuse.imaging.resample import sample
from alzfuse.imaging.slices import AXIAL, CORONAL, SAGITTAL, grey_pixels, plane_points
from alzfuse.imaging.volume import Volume, move_points

SIDE = 220  # pixels, of 1 mm
MNI_MIDDLE = np.array([0, -18, 8])
MNI_CUTS = np.array([-26, -18, 4])  # through the left hippocampus, both, and the ventricles

Outlines = list[tuple[tuple[int, ...], Volume]]


class Row(NamedTuple):
    """One row of the picture: a scan as it came and in MNI152. `mask` is on `native`'s grid."""

    native: Volume
    to_mni: np.ndarray
    aligned: Volume
    mask: Volume | None = None


def draw_visit(
    path: Path, rows: dict[str, Row], own: dict[str, np.ndarray], faceless: bool = False
) -> None:
    """Write a PNG with a row per title. It ends at the skull, unless the scans are `faceless`.

    `own` are further rows, already drawn.
    """
    picture = Image.new("RGB", (6 * SIDE, (len(rows) + len(own)) * SIDE))
    for row, (title, (native, to_mni, aligned, mask)) in enumerate(rows.items()):
        centre = mask.centre_of_mass() if mask else move_points(np.linalg.inv(to_mni), MNI_MIDDLE)
        planes = _planes(centre, centre)
        shown = near_brain(move_points(to_mni, planes.reshape(-1, 3))) | faceless
        before = _render(native, planes, [((252, 220, 0), mask)] if mask else [], shown)
        after = _render(aligned, _planes(MNI_MIDDLE, MNI_CUTS), _template_outlines())
        picture.paste(Image.fromarray(np.hstack([before, after])), (0, row * SIDE))
        pen = ImageDraw.Draw(picture)
        for column, space in ((0, "as it came"), (3, "in MNI152")):
            pen.text((column * SIDE + 4, row * SIDE + 2), f"{title} {space}", fill="white")
            for view in (1, 2):
                pen.text(((column + view) * SIDE + 4, row * SIDE + SIDE // 2), "L", fill="white")
    for row, (title, pixels) in enumerate(own.items(), len(rows)):
        picture.paste(Image.fromarray(pixels), (0, row * SIDE))
        ImageDraw.Draw(picture).text((4, row * SIDE + 2), title, fill="white")
        for view in (1, 2):
            ImageDraw.Draw(picture).text((view * SIDE + 4, row * SIDE + SIDE // 2), "L", "white")
    with atomic(path) as partial:
        # 64 levels look the same, in two thirds of the space.
        ImageOps.posterize(picture, 6).save(partial, "PNG", compress_level=3)


@cache
def _template_outlines() -> Outlines:
    atlas = load_atlas()
    brain, landmarks = atlas.brain, atlas.mask("*_ventricle", "macro_hippocampus")
    shapes = {(255, 80, 80): brain, (80, 220, 255): landmarks}
    return [
        (colour, atlas.template.with_data(m.astype(np.float32))) for colour, m in shapes.items()
    ]


def _planes(middle: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """(SIDE, 3 * SIDE, 3) points of a sagittal, a coronal and an axial plane, side by side."""
    steps = np.arange(SIDE) - SIDE // 2
    # Columns are counted from the left and rows from the top, and `middle` is at SIDE // 2 of both.
    x, y, z = middle
    spans = {
        SAGITTAL: (steps, y + steps, z + (steps + 1)),
        CORONAL: (x + steps, steps, z + (steps + 1)),
        AXIAL: (x + steps, y + (steps + 1), steps),
    }
    planes = [plane_points(axis, cuts[axis], spans[axis]) for axis in spans]
    return np.hstack(planes).astype(np.float32)


def _render(
    volume: Volume, planes: np.ndarray, outlines: Outlines, shown: np.ndarray | bool = True
) -> np.ndarray:
    def cut(each: Volume) -> np.ndarray:
        return (sample(each, planes.reshape(-1, 3)) * shown).reshape(planes.shape[:2])

    pixels = grey_pixels(cut(volume))
    for colour, shape in outlines:
        inside = cut(shape) > 0.5
        pixels[(inside != np.roll(inside, 1, 0)) | (inside != np.roll(inside, 1, 1))] = colour
    return pixels
