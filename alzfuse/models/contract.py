"""What every model is given and must do. No type here can carry a held-out label."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from alzfuse.cohort.folds import VALIDATION
from alzfuse.cohort.settings import NOT_AN_INPUT, is_label_like
from alzfuse.core.cache import Cache, Task
from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.keys import Stored
from alzfuse.core.settings import Settings

# Where a column comes from, by how its name starts.
SOURCE_BY_PREFIX = {
    "plasma.": "plasma",
    "pet.": "pet",
    "qc.pet_": "pet",
    "mri.": "t1",
    "qc.t1_": "t1",
}
Scans = Mapping[str, Mapping[str, tuple[Stored, ...]]]


@dataclass(frozen=True)
class Dataset:
    """Unlabelled people.

    `table` is numeric and indexed by subject. `scans` maps `t1` or `pet`, then a subject, to the
    preprocessed scans that the person is scored on. `later` holds those of further visits, for
    whoever has any: they may train a model, and are never scored. `cache` keeps what models derive
    from one scan.
    """

    table: pd.DataFrame
    scans: Scans
    cache: Cache = field(compare=False)
    later: Scans = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        visits: pd.DataFrame,
        stored: Mapping[str, Mapping[str, Stored]],
        cache: Cache,
    ) -> "Dataset":
        """`visits` has `subject`, `visit` and `scored`. `stored` has their scans by modality."""
        scans: dict[str, dict[str, tuple[Stored, ...]]] = {}
        later: dict[str, dict[str, tuple[Stored, ...]]] = {}
        for subject, visit, scored in visits[["subject", "visit", "scored"]].to_numpy():
            for modality, scan in stored.get(visit, {}).items():
                by_subject = (scans if scored else later).setdefault(modality, {})
                by_subject[subject] = (*by_subject.get(subject, ()), scan)
        return cls(table, scans, cache, later)

    def __len__(self) -> int:
        return len(self.table)

    def sources(self) -> list[str]:
        """Which of `t1`, `pet`, `plasma` and `table` these data come from, age and sex aside."""
        found = set(self.scans)
        for name in self.table.columns.difference(["age", "sex"]):
            found.add(
                next(
                    (s for start, s in SOURCE_BY_PREFIX.items() if name.startswith(start)), "table"
                )
            )
        return sorted(found)

    def values(self) -> np.ndarray:
        return self.table.to_numpy(float)

    def take(self, rows: np.ndarray) -> "Dataset":
        table = self.table.iloc[rows]
        scans, later = (
            {
                modality: {subject: own[subject] for subject in table.index if subject in own}
                for modality, own in group.items()
            }
            for group in (self.scans, self.later)
        )
        return Dataset(table, scans, self.cache, later)

    def with_later(self) -> "Dataset":
        """For training: each person's later scans follow their scored ones."""
        scans = {
            modality: {
                subject: (*own, *self.later.get(modality, {}).get(subject, ()))
                for subject, own in by_subject.items()
            }
            for modality, by_subject in self.scans.items()
        }
        return Dataset(self.table, scans, self.cache)

    def columns(self, patterns: Sequence[str]) -> list[str]:
        """The table's columns that match any of these shell patterns, in the patterns' order."""
        names = list(self.table.columns)
        matches = (
            name for pattern in patterns for name in names if fnmatchcase(name, pattern.lower())
        )
        return list(dict.fromkeys(matches))

    def require(self, patterns: Sequence[str]) -> list[str]:
        """As `columns`, but every pattern must match something."""
        for pattern in patterns:
            if not self.columns([pattern]):
                if is_label_like(pattern):
                    raise InputError(f"{pattern!r} {NOT_AN_INPUT}")
                hint = did_you_mean(pattern, self.table.columns)
                raise InputError(f"this study has no input {pattern!r}: {hint}")
        return self.columns(patterns)


@dataclass(frozen=True)
class TrainingSet:
    """The labelled people of one outer fold, each with their stored inner fold."""

    people: Dataset
    labels: np.ndarray
    inner: np.ndarray
    seed: int
    weights_digest: str = ""  # the model's, here only to enter the cache key

    @property
    def is_validation(self) -> np.ndarray:
        return self.inner == VALIDATION

    def take(self, rows: np.ndarray) -> "TrainingSet":
        return replace(
            self, people=self.people.take(rows), labels=self.labels[rows], inner=self.inner[rows]
        )


@dataclass(frozen=True)
class Prediction:
    """(n, 3) probabilities and (n,) decisions. `scores` holds a model's intermediate values."""

    probabilities: np.ndarray
    decisions: np.ndarray
    scores: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def most_probable(cls, probabilities: np.ndarray) -> "Prediction":
        return cls(probabilities, probabilities.argmax(1))


class InputTransform(Settings):
    """An array derived from one preprocessed scan, computed once for all folds and models."""

    @property
    @abstractmethod
    def modality(self) -> str: ...

    @abstractmethod
    def render(self, scan: Path) -> np.ndarray: ...

    def task(self, scan: Stored) -> Task:
        return Task(_save_input, self, scan)

    def files(self, people: Dataset) -> list[list[Path]]:
        """For each person, a `.npy` file per scan."""
        scans = people.scans[self.modality]
        return [
            [people.cache.run(self.task(scan)) / "view.npy" for scan in scans[subject]]
            for subject in people.table.index
        ]


def _save_input(folder: Path, transform: InputTransform, scan: Stored) -> None:
    np.save(folder / "view.npy", transform.render(scan.path))


class Model(Settings):
    """A recipe. Its fitted state is a folder of plain data, which is all that `predict` sees.

    A model's module imports heavy libraries inside its methods, so that params validate quickly.
    """

    model: str
    uses_gpu: ClassVar[bool] = False

    def columns(self, people: Dataset) -> list[str]:
        """The table columns that this model reads. It is given no others."""
        return []

    def transforms(self) -> list[InputTransform]:
        """What it reads of the scans."""
        return []

    def weights_digest(self) -> str:
        """A digest of what else a fit starts from, such as pretrained weights."""
        return ""

    @abstractmethod
    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        """Write the fitted model into `folder`, and return diagnostics that name nobody."""

    @abstractmethod
    def predict(self, people: Dataset, folder: Path) -> Prediction:
        """Each person's result must not depend on who else is in `people`."""
