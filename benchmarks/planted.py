"""People whose images hold a planted signal, at any size and with no imaging library."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import interpolate

from alzfuse.core.cache import Cache
from alzfuse.core.keys import Stored
from alzfuse.models.contract import Dataset, Model
from alzfuse.models.networks.densenet3d import DenseNetClassifier
from alzfuse.models.transform import InputTransform


class PlantedView(InputTransform):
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


def planted_views(model: Model) -> list[InputTransform]:
    """In the shapes of the model's own volumes or slices."""
    transforms: list[Any] = model.transforms()
    return [
        PlantedView(
            shape=(1, *transform.shape)
            if hasattr(transform, "shape")
            else (transform.count, transform.size, transform.size)
        )
        for transform in transforms
    ]


def planted_people(count: int, cache: Path) -> tuple[Dataset, np.ndarray]:
    """The people, and their labels."""
    subjects = [str(number) for number in range(count)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(count, 2)), subjects, ["age", "sex"])
    scans = {subject: (Stored(Path(subject), subject),) for subject in subjects}
    return Dataset(table, {"t1": scans}, Cache(cache)), np.arange(count) % 3


class PhantomView(PlantedView):
    """A smooth "brain" that is darker in both temporal lobes at a later stage.

    People differ everywhere, and severity overlaps between stages, so a network can overfit and
    none can be perfect. The same person looks alike at any resolution.
    """

    def render(self, scan: Path) -> np.ndarray:
        number = int(scan.name)
        random = np.random.default_rng(number)
        x, y, z = np.meshgrid(
            *(np.linspace(-1, 1, n) for n in self.shape), indexing="ij", sparse=True
        )
        anatomy = self._field(np.random.default_rng(2**32), (20, 24, 20))
        own = 0.7 * (self._field(random, (10, 12, 10)) + self._field(random, (20, 24, 20)))
        lesion = np.exp(-((abs(x) - 0.4) ** 2 + (y + 0.1) ** 2 + (z + 0.3) ** 2) / (2 * 0.14**2))
        severity = phantom_stage(number) + random.normal(0, 0.4)
        image = (anatomy + own - 0.7 * severity * lesion) * (x**2 + y**2 + z**2 < 0.8**2)
        return image[None].astype(np.float16)

    def _field(self, random: np.random.Generator, cells: tuple[int, ...]) -> np.ndarray:
        coarse = torch.from_numpy(random.standard_normal((1, 1, *cells), np.float32))
        return interpolate(coarse, self.shape, mode="trilinear")[0, 0].numpy()


def phantom_stage(number: int) -> int:
    """In about ADNI's proportions."""
    return (0, 0, 0, 0, 0, 1, 1, 1, 2)[number % 9]


class PhantomDenseNet(DenseNetClassifier):
    def transforms(self) -> list[InputTransform]:
        return [PhantomView(shape=self.shape)]
