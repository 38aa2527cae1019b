"""People as a network's samples: one per scan, each with its person's row of the table."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from alzfuse.models.contract import People, View

GPU_SHARE = 0.4  # of its memory, that the cohort may take


class Samples:
    """Images wait on the GPU in half precision where they fit, and otherwise on disk."""

    def __init__(
        self, people: People, view: View | None, table: np.ndarray, device: torch.device
    ) -> None:
        by_person = view.files(people) if view else [[Path()]] * len(people)
        self.files = [file for files in by_person for file in files]
        self.counts = np.array([len(files) for files in by_person])
        self.owners = np.repeat(np.arange(len(people)), self.counts)
        self.device = device
        self.table = torch.as_tensor(table[self.owners], dtype=torch.float32, device=device)
        self.images: Tensor | None = None if view else self.table[:, :0]
        if view and device.type == "cuda":
            size = sum(file.stat().st_size for file in self.files)
            if size < GPU_SHARE * torch.cuda.mem_get_info(device)[0]:
                self.images = self._resident()

    def _resident(self) -> Tensor:
        shape = np.load(self.files[0], mmap_mode="r").shape
        images = torch.empty((len(self.files), *shape), dtype=torch.float16, device=self.device)
        for image, file in zip(images, self.files, strict=True):
            image.copy_(torch.from_numpy(np.load(file)))
        return images

    def of(self, people: np.ndarray) -> np.ndarray:
        """The samples of the people for whom `people` is true."""
        return np.flatnonzero(people[self.owners])

    def one_each(self, people: np.ndarray, random: np.random.Generator) -> np.ndarray:
        first = np.cumsum(self.counts) - self.counts
        return first[people] + random.integers(self.counts[people])

    def batches(
        self, samples: np.ndarray, sections: int
    ) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Images, table rows and sample numbers, in `sections` batches of nearly one size."""
        for batch in torch.as_tensor(samples, device=self.device).tensor_split(sections):
            if self.images is None:
                stack = np.stack([np.load(self.files[sample]) for sample in batch.tolist()])
                images = torch.from_numpy(stack).to(self.device)
            else:
                images = self.images[batch]
            yield images.float(), self.table[batch], batch

    def per_person(self, samples: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Eq. 3: the mean over each person's scans."""
        _, starts, counts = np.unique(self.owners[samples], return_index=True, return_counts=True)
        return np.add.reduceat(probabilities, starts) / counts[:, None]
