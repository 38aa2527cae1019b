"""Where the brain and its regions lie in a network's input."""

from functools import cache
from pathlib import Path

import numpy as np

from alzfuse.imaging.atlas import load_atlas
from alzfuse.imaging.volume import load_volume
from alzfuse.models.networks.views import ImageView, VolumeView


class Geometry:
    """Of one view of a brain, which fills `inside` on the template's grid."""

    def __init__(self, view: ImageView, inside: np.ndarray) -> None:
        self.view, self.box = view, view.box(inside)
        self.brain = view.arrange(inside[self.box]) > 0.5
        self.spacing = view.spacing(np.array(inside[self.box].shape))  # the grid's voxels are 1 mm
        self.regions: dict[str, np.ndarray] = {}

    def region(self, name: str) -> np.ndarray:
        """The share of each voxel that belongs to an atlas region."""
        if name not in self.regions:
            mask = load_atlas().mask(name)[::-1][self.box]
            self.regions[name] = self.view.arrange(mask) * self.brain
        return self.regions[name]


def geometry_of(view: ImageView, scan: Path) -> Geometry:
    """A view of the whole grid is the same for everyone; any other follows this person's brain."""
    if isinstance(view, VolumeView) and not view.crop:
        return _on_template(view)
    return Geometry(view, load_volume(scan / f"{view.source}_mni.nii.gz").data[::-1] != 0)


@cache
def _on_template(view: VolumeView) -> Geometry:
    return Geometry(view, load_atlas().brain[::-1])
