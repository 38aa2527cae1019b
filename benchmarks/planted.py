"""People whose images hold a planted signal, at any size and with no imaging library."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.core.cache import Cache
from alzfuse.core.keys import Stored
from alzfuse.models.contract import Model, People, View


class PlantedView(View):
    """Noise, with a central box that is brighter at a later stage. A scan's name is its number."""

    shape: tuple[int, ...]

    @property
    def modality(self) -> str:
        return "t1"

    def render(self, scan: Path) -> np.ndarray:
        number = int(scan.name)
        random = np.random.default_rng(number)
        image = random.standard_normal(self.shape, np.float32)
        box = tuple(slice(side // 3, 2 * side // 3) for side in self.shape[1:])
        image[:, *box] += 0.5 * (number % 3 + random.normal(0, 0.3))
        return image.astype(np.float16)


def planted_views(model: Model) -> list[View]:
    """In the shapes of the model's own volumes or slices."""
    views: list[Any] = model.views()
    return [
        PlantedView(
            shape=(1, *view.shape) if hasattr(view, "shape") else (view.count, view.size, view.size)
        )
        for view in views
    ]


def planted_people(count: int, cache: Path) -> tuple[People, np.ndarray]:
    """The people, and their labels."""
    subjects = [str(number) for number in range(count)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(count, 2)), subjects, ["age", "sex"])
    scans = {subject: (Stored(Path(subject), subject),) for subject in subjects}
    return People(table, {"t1": scans}, Cache(cache)), np.arange(count) % 3
