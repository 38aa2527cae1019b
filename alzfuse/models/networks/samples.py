"""People as a network's samples: one per scan, each with its person's row of the table."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from alzfuse.models.contract import Dataset
from alzfuse.models.transform import InputTransform

GPU_SHARE = 0.4  # of its memory, that the cohort may take
CPU_BYTES = 2**28  # little, since every worker has a copy of its own


class Samples:
    """Images are kept on the device in half precision if they fit, and otherwise read from disk."""

    def __init__(
        self,
        people: Dataset,
        transforms: Sequence[InputTransform],
        table: np.ndarray,
        device: torch.device,
    ) -> None:
        by_transform = list(map(people.with_later().inputs, transforms))
        self.files = list(zip(*(chain(*by_person) for by_person in by_transform), strict=True))
        self.counts = np.array(
            [len(f) for f in by_transform[0]] if transforms else [1] * len(people)
        )
        self.owners = np.repeat(np.arange(len(people)), self.counts)
        self.firsts = np.cumsum(self.counts) - self.counts
        scored = self.counts.copy()
        if transforms:
            scored[:] = [
                len(people.scans[transforms[0].modality][each]) for each in people.table.index
            ]
        self.is_scored = np.arange(len(self.owners)) < (self.firsts + scored)[self.owners]
        self.device = device
        self.table = torch.as_tensor(table[self.owners], dtype=torch.float32, device=device)
        self.images: Tensor | None = None if transforms else self.table[:, :0]
        if transforms:
            first = self._read(0)
            if first.nbytes * len(self.files) < _room(device):
                self.images = first.new_empty((len(self.files), *first.shape), device=device)
                for sample, image in enumerate(self.images):
                    image.copy_(self._read(sample))

    def _read(self, sample: int) -> Tensor:
        return torch.from_numpy(np.concatenate([np.load(file) for file in self.files[sample]]))

    def of(self, people: np.ndarray) -> np.ndarray:
        """The samples of the people for whom `people` is true."""
        return np.flatnonzero(people[self.owners])

    def scored(self, people: np.ndarray) -> np.ndarray:
        """As `of`, without the later visits, which only train."""
        return np.flatnonzero(people[self.owners] & self.is_scored)

    def one_each(self, people: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return self.firsts[people] + random.integers(self.counts[people])

    def batches(
        self, samples: np.ndarray, sections: int
    ) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Images, table rows and sample numbers, in `sections` batches of nearly one size."""
        for batch in torch.as_tensor(samples, device=self.device).tensor_split(sections):
            if self.images is None:
                images = torch.stack([self._read(sample) for sample in batch.tolist()])
            else:
                images = self.images[batch]
            yield images.to(self.device).float(), self.table[batch], batch

    def per_person(self, samples: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Average the probabilities of each person's scans (fusion paper, Eq. 3)."""
        _, starts, counts = np.unique(self.owners[samples], return_index=True, return_counts=True)
        return np.add.reduceat(probabilities, starts) / counts[:, None]


def _room(device: torch.device) -> float:
    return GPU_SHARE * torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else CPU_BYTES
