"""Where the brain and its regions lie in a network's input."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from alzfuse.imaging.atlas import load_atlas
from alzfuse.imaging.volume import load_volume
from alzfuse.models.networks.views import ImageView


class Geometry:
    """Of one scan in one view."""

    def __init__(self, view: ImageView, scan: Path) -> None:
        inside = load_volume(scan / f"{view.source}_mni.nii.gz").data[::-1] != 0
        box = view.box(inside)
        self.view, self.corners = view, tuple((side.start, side.stop) for side in box)
        self.brain = view.arrange(inside[box]) > 0.5
        self.spacing = view.spacing(np.array(inside[box].shape))  # the template's voxels are 1 mm

    def region(self, name: str) -> np.ndarray:
        """The share of each voxel that belongs to an atlas region."""
        return _region(self.view, self.corners, name) * self.brain


@lru_cache(32)
def _region(view: ImageView, corners: tuple[tuple[int, int], ...], name: str) -> np.ndarray:
    return view.arrange(load_atlas().mask(name)[::-1][tuple(slice(*side) for side in corners)])
