"""Each branch's fold models, applied to new people."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.core.cache import Cache, Task
from alzfuse.core.pool import gpu_sharers
from alzfuse.deploy.contents import Split
from alzfuse.deploy.folder import ModelFolder
from alzfuse.deploy.vote import VOTE_FILE, save_vote
from alzfuse.evaluation.out_of_fold import OutOfFold
from alzfuse.imaging.features import stored_scans
from alzfuse.models.arrays import load_arrays
from alzfuse.models.contract import Dataset
from alzfuse.models.crossval import run_fits


def branch_votes(
    folder: ModelFolder,
    branches: Sequence[str],
    fits: Sequence[Split],
    table: pd.DataFrame,
    scans: Mapping[str, Path],
    cache: Cache,
) -> OutOfFold:
    """The votes for the visits of `table`. Each fit stands where a study has a repeat."""
    exported = folder.contents.branches
    stored = {visit: stored_scans(scans[visit]) for visit in table.index if visit in scans}
    models = {name: model for name, model in folder.models().items() if name in branches}
    transforms = [transform for model in models.values() for transform in model.transforms()]
    rendering = [
        transform.task(each[transform.modality])
        for transform in transforms
        for each in stored.values()
    ]
    cache.map(rendering, "model inputs", gpu_sharers)

    tasks = []
    for name, model in models.items():
        seen = {
            transform.modality: {
                visit: (each[transform.modality],) for visit, each in stored.items()
            }
            for transform in model.transforms()
        }
        people = Dataset(table.reindex(columns=exported[name].columns), seen, cache)
        tasks += [Task(save_vote, model, people, folder.fit(name, split)) for split in fits]
    run_fits(tasks, cache, "fold models")
    entries = [cache.folder(task.key) for task in tasks]
    votes = [load_arrays(entry / VOTE_FILE) for entry in entries]

    def by_branch(field: str) -> dict[str, np.ndarray]:
        return dict(
            zip(models, np.split(np.array([v[field] for v in votes]), len(models)), strict=True)
        )

    splits = pd.MultiIndex.from_product(
        [range(len(fits)), table.index], names=["repeat", "subject"]
    )
    return OutOfFold(
        folder.contents.classes,
        splits.to_frame(index=False).assign(fold=0, label=None),
        by_branch("probabilities"),
        by_branch("decisions"),
    )
