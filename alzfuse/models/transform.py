"""What a model reads of a scan."""

from abc import abstractmethod
from collections.abc import Collection
from pathlib import Path
from typing import Literal

import numpy as np

from alzfuse.core.cache import Task
from alzfuse.core.entry import entry_digests
from alzfuse.core.files import read_json
from alzfuse.core.keys import Stored, content_key
from alzfuse.core.revisions import Versions
from alzfuse.core.settings import Settings
from alzfuse.core.user_code import code_versions

Modality = Literal["t1", "pet"]
INPUT_FILE = "input.npy"
# Fixed, since a z-score would erase how much tau there is overall.
MAX_SUVR = 4.0


class InputTransform(Settings):
    """Derives an array from one preprocessed scan, once for all folds and models."""

    @property
    @abstractmethod
    def modality(self) -> str:
        """`t1` or `pet`."""

    @abstractmethod
    def render(self, scan: Path) -> np.ndarray:
        """The array, from a visit's folder in `data/preprocessed`."""

    def files(self) -> tuple[str, ...]:
        """Any files of the visit that it reads beside the scan's volume, for the cache to track."""
        return ()

    def task(self, scan: Stored) -> Task:
        """The cached work of rendering this scan."""
        return Task(_save_input, self, with_files(scan, self.files()))

    def versions(self) -> Versions:
        """The revisions, library versions and source digests that decide its results."""
        kind = type(self)
        built_in = kind.__module__.startswith("alzfuse.")
        return code_versions(kind.__module__ if built_in else f"{kind.__module__}:{kind.__name__}")


def with_files(scan: Stored, files: Collection[str]) -> Stored:
    """Make a scan's digest cover these files of its visit too."""
    if not files:
        return scan
    digests = entry_digests(scan.path)
    return Stored(scan.path, content_key(scan.digest, [digests[name] for name in files]))


def clipped_suvr(scan: Path, uptake: np.ndarray) -> np.ndarray:
    """A PET's values over its reference region's, given its visit's folder."""
    return np.clip(uptake / read_json(scan / "qc.json")["reference_uptake"], 0, MAX_SUVR)


def _save_input(folder: Path, transform: InputTransform, scan: Stored) -> None:
    np.save(folder / INPUT_FILE, transform.render(scan.path))
