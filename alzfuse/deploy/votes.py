"""Exported fold models, applied to new people."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from alzfuse.cohort.sources import is_scan
from alzfuse.core.cache import Cache, Task
from alzfuse.core.pool import gpu_sharers
from alzfuse.deploy.contents import Split
from alzfuse.deploy.folder import ModelFolder
from alzfuse.deploy.vote import VOTE_FILE, save_vote
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.imaging.features import VisitScans
from alzfuse.models.arrays import load_arrays
from alzfuse.models.contract import Dataset
from alzfuse.models.crossval import further_files_digest, run_fits
from alzfuse.models.reduced import fit_name, kept_columns

# A new worker takes seconds to load its libraries, so a person with small models gets only one.
BYTES_PER_WORKER = 200_000_000


@dataclass(frozen=True)
class VisitInputs:
    """By visit: the inputs, the preprocessed scans, and any site to harmonise for."""

    table: pd.DataFrame
    scans: Mapping[str, VisitScans]
    sites: Mapping[str, str]

    def take(self, visits: Sequence[str]) -> "VisitInputs":
        """Keep these visits."""
        return VisitInputs(
            self.table.loc[visits],
            {visit: self.scans[visit] for visit in visits if visit in self.scans},
            {visit: self.sites[visit] for visit in visits if visit in self.sites},
        )


def fold_votes(
    folder: ModelFolder,
    names: Collection[str],
    has: Collection[str],
    fits: Sequence[Split],
    visits: VisitInputs,
    cache: Cache,
) -> OutOfFold:
    """The named models' votes, from the sources that all these visits have.

    In the result, each fit counts as a repeat and each visit as a subject.
    """
    table, scans, contents = visits.table, visits.scans, folder.contents
    models = {name: model for name, model in folder.models().items() if name in names}
    transforms = [transform for model in models.values() for transform in model.transforms()]
    rendering = [
        transform.task(each[transform.modality])
        for transform in transforms
        for each in scans.values()
    ]
    cache.map(rendering, "model inputs", lambda: min(len(scans), gpu_sharers() or len(scans)))

    tasks, size = [], 0
    for name, model in models.items():
        seen = {
            transform.modality: {
                visit: (each[transform.modality],) for visit, each in scans.items()
            }
            for transform in model.transforms()
        }
        branch = contents.exported[name]
        without = list(filter(is_scan, branch.lacking(has) or ()))
        inputs = table.reindex(columns=kept_columns(branch.columns, without))
        people = Dataset(
            inputs,
            seen,
            cache,
            class_count=len(contents.classes),
            ordered=contents.ordered,
            sites=visits.sites if model.harmonise else {},
        )
        further = further_files_digest(model, people)
        fitted = [folder.fit(fit_name(name, without), split) for split in fits]
        size += sum(file.stat().st_size for each in fitted for file in each.path.rglob("*"))
        tasks += [Task(save_vote, model, people, each, further) for each in fitted]
    run_fits(tasks, cache, "fold models", lambda: len(table) * (1 + size // BYTES_PER_WORKER))
    votes = [load_arrays(cache.folder(task.key) / VOTE_FILE) for task in tasks]

    def by_model(field: str) -> dict[str, np.ndarray]:
        return dict(
            zip(models, np.split(np.array([v[field] for v in votes]), len(models)), strict=True)
        )

    splits = pd.MultiIndex.from_product(
        [range(len(fits)), table.index], names=["repeat", "subject"]
    )
    return OutOfFold(
        contents.classes,
        splits.to_frame(index=False).assign(fold=0, label=None),
        by_model("probabilities"),
        by_model("decisions"),
    )
