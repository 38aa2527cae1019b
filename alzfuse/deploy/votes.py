"""Each branch's fold models, applied to new people."""

from collections.abc import Mapping, Sequence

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
from alzfuse.uncertainty.patterns import Pattern


def branch_votes(
    folder: ModelFolder,
    pattern: Pattern,
    fits: Sequence[Split],
    table: pd.DataFrame,
    scans: Mapping[str, VisitScans],
    cache: Cache,
) -> OutOfFold:
    """The votes for the visits of `table`. Each fit stands where a study has a repeat."""
    contents = folder.contents
    stored = {visit: scans[visit] for visit in table.index if visit in scans}
    models = {name: model for name, model in folder.models().items() if name in pattern.weights}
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
        branch = contents.branches[name]
        without = list(filter(is_scan, branch.lacking(pattern.uses) or ()))
        inputs = table.reindex(columns=kept_columns(branch.columns, without))
        people = Dataset(inputs, seen, cache, {}, len(contents.classes), contents.ordered)
        further = further_files_digest(model, people)
        fitted = (folder.fit(fit_name(name, without), split) for split in fits)
        tasks += [Task(save_vote, model, people, each, further) for each in fitted]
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
