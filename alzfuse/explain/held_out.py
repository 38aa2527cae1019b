"""Held-out people as their own fold's network sees them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import pandas as pd
import torch
from torch import Tensor, nn

from alzfuse.core.device import claim_device
from alzfuse.evaluation.predictions import classes_of
from alzfuse.explain.geometry import Geometry, geometry_of
from alzfuse.models.contract import Dataset
from alzfuse.models.correction import corrected
from alzfuse.models.networks.model import NetworkModel
from alzfuse.models.networks.transforms import ImageTransform

REFERENCE_PEOPLE = 10


@dataclass(frozen=True)
class Case:
    """One person's first scan. `images` and `table` are a batch of one."""

    subject: str
    network: nn.Module
    images: Tensor
    table: Tensor
    geometries: list[Geometry]  # one per input transform


@dataclass(frozen=True)
class FoldNetworks:
    """`folder_of` gives the fitted model of a repeat and a fold."""

    model: NetworkModel
    people: Dataset
    folder_of: Callable[[int, int], Path]

    def cases(self, rows: pd.DataFrame) -> Iterator[Case]:
        """Yield the case of each row of a prediction table, fold by fold."""
        transforms = cast(list[ImageTransform], self.model.transforms())
        with claim_device() as device:
            for (repeat, fold), subjects in rows.groupby(["repeat", "fold"])["subject"]:
                people = self.people.take(self.people.table.index.get_indexer(subjects))
                fit = self.folder_of(repeat, fold)
                seen = corrected(self.model, people, fit)
                network, samples = self.model.explained(seen, fit, device)
                batches = samples.batches(samples.firsts, len(people))
                for subject, (images, table, _) in zip(subjects, batches, strict=True):
                    scan = people.scans[transforms[0].modality][subject][0].path
                    geometries = [geometry_of(transform, scan) for transform in transforms]
                    yield Case(subject, network, images, table, geometries)

    def reference(self, predictions: pd.DataFrame) -> Tensor:
        """A batch of images of the least severe class."""
        normal = predictions[predictions["label"] == classes_of(predictions)[0]]
        cases = self.cases(normal.drop_duplicates("subject").head(REFERENCE_PEOPLE))
        return torch.cat([case.images.cpu() for case in cases])
