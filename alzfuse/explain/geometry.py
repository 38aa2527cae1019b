"""Where the brain and its regions lie in a network's input."""

from functools import cache
from pathlib import Path

import numpy as np

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.volume import load_volume
from alzfuse.models.networks.transforms import ImageTransform, VolumeTransform


class Geometry:
    """The brain and regions after one input transform. `inside` is the brain on the template."""

    def __init__(self, transform: ImageTransform, inside: np.ndarray) -> None:
        self.transform, self.box = transform, transform.box(inside)
        self.brain = transform.arrange(inside[self.box]) > 0.5
        self.spacing = transform.spacing(np.array(inside[self.box].shape))  # of 1 mm voxels
        self.regions: dict[str, np.ndarray] = {}

    def region(self, name: str) -> np.ndarray:
        """The share of each voxel that belongs to an atlas region."""
        if name not in self.regions:
            mask = load_atlas().mask(name)[::-1][self.box]
            self.regions[name] = self.transform.arrange(mask) * self.brain
        return self.regions[name]


def geometry_of(transform: ImageTransform, scan: Path) -> Geometry:
    """Locate the brain: the template's for an uncropped volume, and else this person's."""
    if isinstance(transform, VolumeTransform) and not transform.crop:
        return _on_template(transform)
    return Geometry(transform, load_volume(scan / f"{transform.source}_mni.nii.gz").data[::-1] != 0)


@cache
def _on_template(transform: VolumeTransform) -> Geometry:
    return Geometry(transform, load_atlas().brain[::-1])
