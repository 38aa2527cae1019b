"""What every model is given and must do. No type here can carry a held-out label."""

import fnmatch
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from alzfuse.cohort.barred import refusal, why_barred
from alzfuse.cohort.folds import VALIDATION
from alzfuse.cohort.names import Names
from alzfuse.cohort.sources import source_of
from alzfuse.cohort.target_settings import TargetSettings
from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.keys import Stored
from alzfuse.core.plugins import IMPORT_PATH
from alzfuse.core.revisions import Versions, step_versions, steps
from alzfuse.core.settings import Settings
from alzfuse.core.user_code import code_versions
from alzfuse.models.transform import INPUT_FILE, InputTransform

Scans = Mapping[str, Mapping[str, tuple[Stored, ...]]]
DEMOGRAPHICS = ("age", "sex")  # everyone has these


def _barred_from_diagnosis(name: str) -> str:
    return why_barred(name, TargetSettings(), {})


@dataclass(frozen=True)
class Dataset:
    """A model's inputs for some people, without their labels.

    `table` is numeric and indexed by subject. `scans` maps `t1` or `pet`, then a subject, to the
    preprocessed scans that the person is scored on. `later` holds those of further visits, for
    whoever has any: they may train a model, and are never scored. `cache` keeps what models derive
    from one scan.

    The target has `class_count` classes, which may be `ordered`. `optional` are the scans that some
    people may lack. `why_barred` explains an input that the target has taken away.

    `sites` has the site of each subject with one. It serves `harmonise`, and some columns may be
    there `only_for_correction`. A model is given neither.
    """

    table: pd.DataFrame
    scans: Scans
    cache: Cache = field(compare=False)
    later: Scans = field(default_factory=dict)
    class_count: int = 3
    ordered: bool = True
    optional: tuple[str, ...] = field(default=(), compare=False)
    why_barred: Callable[[str], str] = field(default=_barred_from_diagnosis, compare=False)
    sites: Mapping[str, str] = field(default_factory=dict)
    only_for_correction: tuple[str, ...] = ()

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
        """The scans, `plasma` and `table` that these data come from, age and sex aside."""
        columns = self.table.columns.difference(DEMOGRAPHICS)
        return sorted({*self.scans, *map(source_of, columns)})

    def has(self, source: str) -> np.ndarray:
        """Who has a source. Only plasma and the optional scans can be lacking."""
        if source not in (*self.optional, "plasma"):
            return np.ones(len(self), bool)
        if source in self.scans:
            return self.table.index.isin(self.scans[source])
        columns = [name for name in self.table if source_of(name) == source]
        return self.table[columns].notna().any(axis=1).to_numpy()

    def values(self) -> np.ndarray:
        """The table as (people, columns) floats. A missing value is NaN."""
        return self.table.to_numpy(float)

    def inputs(self, transform: InputTransform) -> list[list[Path]]:
        """For each person, a `.npy` file per scan, as this transform renders it."""
        scans = self.scans[transform.modality]
        return [
            [self.cache.run(transform.task(scan)) / INPUT_FILE for scan in scans[subject]]
            for subject in self.table.index
        ]

    def take(self, rows: np.ndarray) -> "Dataset":
        """The people at these row numbers, or for whom this mask is true."""
        table = self.table.iloc[rows]
        scans, later = (
            {
                modality: {subject: own[subject] for subject in table.index if subject in own}
                for modality, own in group.items()
            }
            for group in (self.scans, self.later)
        )
        sites = {subject: self.sites[subject] for subject in table.index if subject in self.sites}
        return replace(self, table=table, scans=scans, later=later, sites=sites)

    def with_later(self) -> "Dataset":
        """For training: each person's later scans follow their scored ones."""
        scans = {
            modality: {
                subject: (*own, *self.later.get(modality, {}).get(subject, ()))
                for subject, own in by_subject.items()
            }
            for modality, by_subject in self.scans.items()
        }
        return replace(self, scans=scans, later={})

    def columns(self, patterns: Sequence[str]) -> list[str]:
        """The table's columns that match any of these shell patterns, in the patterns' order."""
        names = self.table.columns.tolist()
        matches = (name for pattern in patterns for name in fnmatch.filter(names, pattern.lower()))
        return list(dict.fromkeys(matches))

    def require(self, patterns: Sequence[str]) -> list[str]:
        """As `columns`, but every pattern must match something."""
        for pattern in patterns:
            if not self.columns([pattern]):
                if reason := self.why_barred(pattern.lower()):
                    raise InputError(refusal(pattern, reason))
                hint = did_you_mean(pattern, self.table.columns)
                raise InputError(f"this study has no input {pattern!r}: {hint}")
        return self.columns(patterns)


@dataclass(frozen=True)
class TrainingSet:
    """The labelled people of one outer fold.

    `labels` are class numbers from 0, in the target's order. `inner` is each person's inner fold,
    for tuning. `seed` should start every random draw of the fit.
    """

    people: Dataset
    labels: np.ndarray
    inner: np.ndarray
    seed: int
    weights_digest: str = ""  # of further files that a fit reads, only for the cache key

    @property
    def is_validation(self) -> np.ndarray:
        """Who is in the first inner fold, which networks keep for choosing a checkpoint."""
        return self.inner == VALIDATION

    def take(self, rows: np.ndarray) -> "TrainingSet":
        return replace(
            self, people=self.people.take(rows), labels=self.labels[rows], inner=self.inner[rows]
        )


@dataclass(frozen=True)
class Prediction:
    """(n, classes) probabilities and (n,) decisions. `scores` holds intermediate values."""

    probabilities: np.ndarray
    decisions: np.ndarray
    scores: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def most_probable(cls, probabilities: np.ndarray) -> "Prediction":
        return cls(probabilities, probabilities.argmax(1))


class Model(Settings):
    """A model's settings, and how to fit and apply it. Its fields are its keys in params.yaml.

    An instance never changes. `fit` writes the fitted state into a folder, which is all that
    `predict` sees, so every prediction comes from the saved model.

    Set `uses_gpu` if a fit needs a GPU to itself, and `keeps_training_rows` if the saved model
    holds any person's inputs. Import heavy libraries inside the methods: params are checked often.

    `needs` lists sources, such as `pet` or `plasma`, without which it should neither train nor
    answer. It always needs the scans whose voxels it reads. With `harmonise` or `adjust_for`, its
    features are corrected before `fit` and `predict` get them.
    """

    model: str = ""
    needs: Names | None = None
    harmonise: Literal["combat"] | None = None
    adjust_for: Names | None = None
    uses_gpu: ClassVar[bool] = False
    keeps_training_rows: ClassVar[bool] = False

    @abstractmethod
    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any] | None:
        """Write the fitted model into `folder`. May return diagnostics, which must name nobody."""

    @abstractmethod
    def predict(self, people: Dataset, folder: Path) -> Prediction | np.ndarray:
        """Return (people, classes) probabilities, or a `Prediction`, from the model in `folder`.

        Each person's result must not depend on who else is in `people`.
        """

    def columns(self, people: Dataset) -> list[str]:
        """The table columns that the model is given: by default, those of a field `features`."""
        return people.require(getattr(self, "features", ()))

    def check_target(self, class_count: int, ordered: bool) -> None:
        """Raise an `InputError` if the model, or a setting of it, cannot serve such classes."""

    def transforms(self) -> list[InputTransform]:
        """What the model reads of the scans."""
        return []

    def weights_digest(self) -> str:
        """A digest of any file that a fit starts from, such as pretrained weights."""
        return ""

    def import_paths(self) -> list[str]:
        """The code outside alzfuse that this model runs."""
        kind = type(self)
        built_in = kind.__module__.startswith("alzfuse.")
        named = [self.model] if IMPORT_PATH.fullmatch(self.model) else []
        return list(dict.fromkeys(named + [f"{kind.__module__}:{kind.__name__}"] * (not built_in)))

    def code_to_trust(self) -> list[str]:
        """The part of that code which a model folder may run only with its user's consent."""
        return self.import_paths()

    def check(self) -> None:
        """Raise an `InputError` for a fault that only importing that code can show."""

    def versions(self) -> Versions:
        """The revisions, library versions and source digests that decide its results."""
        found = step_versions({f"model.{self.model}"} & steps().keys())
        for path in self.import_paths():
            found |= code_versions(path)
        return found
