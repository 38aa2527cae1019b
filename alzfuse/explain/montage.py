"""Grad-CAM for a few held-out people, each through the network of their own fold."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.core.device import claim_device
from alzfuse.explain.gradcam import grad_cam
from alzfuse.explain.panels import Panel, draw_rows, three_planes
from alzfuse.explain.settings import ExplainSettings
from alzfuse.imaging.resample import resize
from alzfuse.models.contract import People
from alzfuse.models.networks.recipe import Recipe
from alzfuse.scores.table import class_numbers, classes_of


def choose_people(table: pd.DataFrame, settings: ExplainSettings) -> pd.DataFrame:
    """From the first repeat, taking the classes in turn. Nobody is picked for their picture."""
    rows = table[table["repeat"] == table["repeat"].min()]
    right = rows["label"] == rows["decision"]
    turns = rows.groupby([right, "label"]).cumcount()
    rows = rows.assign(right=right, turn=turns).sort_values("turn", kind="stable")
    return pd.concat(
        [rows[rows["right"]].head(settings.right), rows[~rows["right"]].head(settings.wrong)]
    )


def draw_montage(
    path: Path,
    title: str,
    model: Recipe,
    people: People,
    chosen: pd.DataFrame,
    folder_of: Callable[[int, int], Path],
) -> None:
    rows = dict(_rows(model, people, chosen, folder_of))
    if rows:
        draw_rows(path, title, rows, signed=False)
    else:
        print(f"No {path.name}: nobody was chosen, or the network has no spatial maps.")


def _rows(
    model: Recipe, people: People, chosen: pd.DataFrame, folder_of: Callable[[int, int], Path]
) -> Iterator[tuple[str, list[Panel]]]:
    decisions = class_numbers(chosen["decision"], classes_of(chosen))
    with claim_device() as device:
        for row, decision in zip(chosen.itertuples(), decisions, strict=True):
            person = people.take(people.table.index.get_indexer([row.subject]))
            network, samples = model.explained(person, folder_of(row.repeat, row.fold), device)
            images, table, _ = next(samples.batches(np.zeros(1, int), 1))
            heat = grad_cam(network, images, table, int(decision))
            if heat is None:
                return
            caption = f"{row.subject}\n{row.label}, called {row.decision}"
            yield caption, _panels(images[0].cpu().numpy(), heat.cpu().numpy(), len(model.views()))


def _panels(images: np.ndarray, heat: np.ndarray, planes: int) -> list[Panel]:
    if images.ndim == 4:
        return three_planes(images[0], resize(heat[0], images[0].shape))
    per_plane = len(images) // planes
    centres = slice(per_plane // 2, None, per_plane)
    heat = resize(heat, images.shape)[centres]
    return list(zip(images[centres], heat / max(heat.max(), 1e-9), strict=True))
