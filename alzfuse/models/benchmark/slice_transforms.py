"""Slices of one plane (benchmark paper 4.1), and their embeddings by a frozen backbone."""

from pathlib import Path
from typing import Literal

import numpy as np

from alzfuse.models.networks.transforms import ImageTransform

Plane = Literal["axial", "coronal", "sagittal"]
AXES = {"sagittal": 0, "coronal": 1, "axial": 2}
DEPTH = (0.3, 0.7)


class SliceTransform(ImageTransform):
    """(count, size, size), upright, from the box around the brain. One slice is the centre's."""

    plane: Plane
    count: int
    size: int

    def arrange(self, boxed: np.ndarray) -> np.ndarray:
        from alzfuse.imaging.resample import resize

        stack = np.moveaxis(boxed, AXES[self.plane], 0)
        depths = np.linspace(*DEPTH, self.count) if self.count > 1 else np.array([0.5])
        slices = np.rot90(stack[np.rint(depths * (len(stack) - 1)).astype(int)], axes=(1, 2))
        return resize(slices, (self.count, self.size, self.size))

    def spacing(self, box_mm: np.ndarray) -> np.ndarray:
        return np.delete(box_mm, AXES[self.plane])[::-1] / self.size


class EmbeddingTransform(SliceTransform):
    """(count, features). The backbone never learns from the study, so it cannot leak."""

    backbone: str
    weights: str

    def render(self, scan: Path) -> np.ndarray:
        import torch

        from alzfuse.imaging.resample import as_tensor
        from alzfuse.models.benchmark.backbones import frozen_backbone

        with torch.no_grad():
            backbone = frozen_backbone(self.backbone, self.size, self.weights)
            return backbone(as_tensor(super().render(scan))[:, None]).cpu().numpy()
