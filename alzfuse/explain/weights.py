"""The voxel model's weights on the template, averaged over its folds."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alzfuse.explain.panels import draw_rows, three_planes
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.resample import resample
from alzfuse.models.voxel.maps import brain
from alzfuse.models.voxel.model import VoxelModel


def draw_weights(
    path: Path, title: str, model: VoxelModel, folders: Sequence[Path], classes: Sequence[str]
) -> None:
    weights = np.mean([model.weight_maps(folder) for folder in folders], axis=0)
    template, rows = load_atlas().template, {}
    for name, values in zip(model.maps.names, weights / np.abs(weights).max(), strict=True):
        coarse = np.zeros(brain().data.shape, np.float32)
        coarse[brain().data] = values
        fine = resample(brain().with_data(coarse), template).data
        caption = f"More {name} here points to {classes[-1]} (red) or to {classes[0]} (blue)"
        rows[caption] = three_planes(template.data[::-1], fine[::-1])
    draw_rows(path, title, rows)
