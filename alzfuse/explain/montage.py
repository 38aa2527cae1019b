"""Grad-CAM for a few held-out people, each through the network of their own fold."""

from pathlib import Path

import numpy as np
import pandas as pd
from torch import Tensor

from alzfuse.explain.gradcam import grad_cam, within_brain
from alzfuse.explain.held_out import Case, FoldNetworks
from alzfuse.explain.panels import Panel, draw_rows, three_planes
from alzfuse.explain.settings import ExplainSettings


def choose_people(table: pd.DataFrame, settings: ExplainSettings) -> pd.DataFrame:
    """Pick right and wrong calls of the first repeat, by class in turn and not by their maps."""
    rows = table[table["repeat"] == table["repeat"].min()]
    right = rows["label"] == rows["decision"]
    turns = rows.groupby([right, "label"]).cumcount()
    rows = rows.assign(right=right, turn=turns).sort_values("turn", kind="stable")
    return pd.concat(
        [rows[rows["right"]].head(settings.right), rows[~rows["right"]].head(settings.wrong)]
    )


def draw_montage(
    path: Path, title: str, networks: FoldNetworks, chosen: pd.DataFrame, reference: Tensor
) -> None:
    """Draw everyone's maps on one scale, so that little evidence gives a faint map."""
    panels = {case.subject: _panels(case, reference) for case in networks.cases(chosen)}
    if not panels or not all(panels.values()):
        print(f"No {path.name}: nobody was chosen, or the network has no spatial maps.")
        return
    peak = max(np.abs(heat).max() for each in panels.values() for _, heat in each) or 1
    rows = {
        f"{row.subject}\n{row.label}, called {row.decision}": [
            (image, heat / peak) for image, heat in panels[row.subject]
        ]
        for row in chosen.itertuples()
    }
    draw_rows(path, title, rows)


def _panels(case: Case, reference: Tensor) -> list[Panel]:
    raw, count = grad_cam(case.network, case.images, case.table, reference), len(case.geometries)
    if raw is None:
        return []
    images = np.split(case.images[0].cpu().numpy(), count)
    heats = [
        within_brain(heat, geometry.brain, geometry.spacing)
        for heat, geometry in zip(np.split(raw, count), case.geometries, strict=True)
    ]
    if raw.ndim == 4:
        return three_planes(images[0][0], heats[0][0])
    centre = len(images[0]) // 2
    return [(image[centre], heat[centre]) for image, heat in zip(images, heats, strict=True)]
