"""What a scan's step records beside its volumes: the QC measures and the fitted transform."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alzfuse.core.files import atomic, read_json, write_json
from alzfuse.imaging.volume import ScanError


@dataclass(frozen=True)
class Record:
    """A scan's QC measures and its 4 x 4 transform, stored in full precision as `<scan>.json`.

    A scan that cannot be used has `error` and `detail` among its `numbers`. It has no `matrix`
    if it failed before it was aligned.
    """

    numbers: dict[str, Any]
    matrix: np.ndarray | None = None

    @classmethod
    def of_error(cls, error: ScanError) -> "Record":
        """Record why a scan could not be processed."""
        return cls({"error": error.reason, "detail": error.detail})

    @property
    def failed(self) -> bool:
        """Whether the scan is unusable, whatever the QC limits are."""
        return "error" in self.numbers

    def save(self, folder: Path, scan: str) -> None:
        """Write the record of `scan`, such as `t1`."""
        matrix = None if self.matrix is None else self.matrix.tolist()
        write_json(folder / f"{scan}.json", {"qc": self.numbers, "matrix": matrix})

    @classmethod
    def load(cls, folder: Path, scan: str) -> "Record":
        """Read the record of `scan`, from its step's entry or its visit's folder."""
        stored = read_json(folder / f"{scan}.json")
        return cls(stored["qc"], None if stored["matrix"] is None else np.array(stored["matrix"]))


def save_matrix(path: Path, matrix: np.ndarray) -> None:
    """Write a 4 x 4 matrix as text, for other programs."""
    with atomic(path) as partial:
        np.savetxt(partial, matrix, "%.8f")
