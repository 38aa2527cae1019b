"""The one cross-validation runner. No fit is given a held-out label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.folds import HELD_OUT, VALIDATION
from alzfuse.cohort.sources import Requirements
from alzfuse.core.cache import Cache, Task
from alzfuse.core.errors import InputError
from alzfuse.core.keys import content_key
from alzfuse.core.pool import Cap, gpu_count, gpu_sharers
from alzfuse.evaluation.predictions import class_numbers
from alzfuse.models.contract import Dataset, Model, TrainingSet
from alzfuse.models.correction import check_correction, columns_read
from alzfuse.models.fit import fit_and_predict
from alzfuse.models.reduced import describe_people, reduced_datasets, requirements
from alzfuse.models.transform import with_files


@dataclass(frozen=True)
class Fit:
    """One model on one fold. `folder` is its cache entry: `model/`, and the held-out results.

    A model has a further fit `without` each set of optional scans that it can do without.
    `held_out` is everyone whom the fold tests, whether or not this fit can score them.
    """

    name: str
    repeat: int
    fold: int
    folder: Path
    without: tuple[str, ...]
    requirements: Requirements
    held_out: tuple[str, ...]


def cross_validate(
    models: Mapping[str, Model],
    people: Dataset,
    labels: pd.Series,
    classes: Sequence[str],
    folds: pd.DataFrame,
) -> list[Fit]:
    """Fit each model on each fold of the table. `labels` are class names, indexed by subject."""
    return cross_validate_each(models, people, classes, [(labels, folds)])[0]


def cross_validate_each(
    models: Mapping[str, Model],
    people: Dataset,
    classes: Sequence[str],
    designs: Sequence[tuple[pd.Series, pd.DataFrame]],
) -> list[list[Fit]]:
    """As `cross_validate`, for each pair of labels and folds, in one batch so no worker idles."""
    planned = [
        (number, fit, task)
        for name, model in models.items()
        for number, (labels, folds) in enumerate(designs)
        for fit, task in planned_fits(name, model, people, labels, classes, folds)
    ]
    tasks = [task for _, _, task in planned]
    lacking = {task.key for task in people.cache.lacks(tasks)}
    pending = {fit.name for _, fit, task in planned if task.key in lacking}
    unfinished = [model for name, model in models.items() if name in pending]
    people.cache.map(_transform_tasks(unfinished, people), "model inputs", gpu_sharers)
    run_fits(tasks, people.cache, "fits")
    fits: list[list[Fit]] = [[] for _ in designs]
    for number, fit, task in planned:
        fits[number].append(replace(fit, folder=people.cache.folder(task.key)))
    return fits


def cross_validate_here(
    name: str,
    model: Model,
    people: Dataset,
    labels: pd.Series,
    classes: Sequence[str],
    folds: pd.DataFrame,
    scratch: Path,
) -> list[Fit]:
    """As `cross_validate`, but for one model, in this process, into `scratch` and not the cache."""
    planned = list(planned_fits(name, model, people, labels, classes, folds))
    people.cache.map(_transform_tasks([model], people), "model inputs", gpu_sharers)
    fits: list[Fit] = []
    for fit, task in planned:
        (folder := scratch / str(len(fits))).mkdir(parents=True)
        task.function(folder, *task.arguments)
        fits.append(replace(fit, folder=folder))
    return fits


def planned_fits(
    name: str,
    model: Model,
    people: Dataset,
    labels: pd.Series,
    classes: Sequence[str],
    folds: pd.DataFrame,
) -> Iterator[tuple[Fit, Task]]:
    """Each of a model's fits, as yet without a folder, and the task that makes it."""
    seen = narrow(replace(people, class_count=len(classes)), model, name)
    required = requirements(model, seen)
    tested = folds[folds["inner"] == HELD_OUT].groupby(["repeat", "fold"])["subject"].agg(tuple)
    for without, having in reduced_datasets(model, seen, people):
        for split, task in fold_tasks(model, having, labels, classes, folds):
            if len(having) < len(seen):
                _check_classes(task.arguments[1], classes, name, describe_people(required, without))
            yield Fit(name, *split, Path(), without, required, tested[split]), task


def _check_classes(training: TrainingSet, classes: Sequence[str], name: str, whom: str) -> None:
    for number, each in enumerate(classes):
        inner = set(training.inner[training.labels == number])
        if len(inner) < 2 or VALIDATION not in inner:
            raise InputError(
                f"{name}: it trains on {whom}, and too few of those are {each} for the folds. "
                "Lower folds.k or folds.inner, or switch it off with null"
            )


def run_fits(
    tasks: Sequence[Task], cache: Cache, what: str, most_workers: Cap = lambda: None
) -> None:
    """Run tasks whose first argument is a model. Those that need a GPU run one per GPU."""
    networks = [task for task in tasks if task.arguments[0].uses_gpu]
    others = [task for task in tasks if not task.arguments[0].uses_gpu]
    if cache.lacks(networks) and gpu_count():
        cache.map(networks, what, gpu_count)
        cache.map(others, what, most_workers)
    else:
        # The longest first, so that the workers end together.
        cache.map(networks + others, what, most_workers)


def narrow(people: Dataset, model: Model, name: str) -> Dataset:
    """Keep only what the model reads, so that nothing else can reach it or make it run again."""
    modalities = sorted({transform.modality for transform in model.transforms()})
    try:
        for modality in (modality for modality in modalities if modality not in people.scans):
            reason = people.why_barred(modality)
            why = f"which cannot be an input: {reason}" if reason else "and this study has none"
            raise InputError(f"needs {modality.upper()} scans, {why}. Switch it off with null")
        model.check_target(people.class_count, people.ordered)
        own = set(model.columns(people))
        check_correction(model, people, own)
        columns = columns_read(model, people)
        seen = Dataset(
            people.table[columns],
            {modality: people.scans[modality] for modality in modalities},
            people.cache,
            {modality: people.later.get(modality, {}) for modality in modalities},
            people.class_count,
            people.ordered,
            people.optional,
            sites=people.sites if model.harmonise else {},
            only_for_correction=tuple(column for column in columns if column not in own),
        )
        requirements(model, seen)  # refuses a `needs` that it does not read
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return seen


def fold_tasks(
    model: Model, people: Dataset, labels: pd.Series, classes: Sequence[str], folds: pd.DataFrame
) -> Iterator[tuple[tuple[int, int], Task]]:
    """For each repeat and fold, the task of fitting the model and predicting the held out."""
    further = further_files_digest(model, people)
    for (repeat, fold, seed), rows in folds.groupby(["repeat", "fold", "seed"]):
        rows = rows[rows["subject"].isin(people.table.index)]
        train, test = rows[rows["inner"] != HELD_OUT], rows[rows["inner"] == HELD_OUT]
        training = TrainingSet(
            people.take(people.table.index.get_indexer(train["subject"])),
            class_numbers(labels.loc[train["subject"]], classes),
            train["inner"].to_numpy(),
            seed=int(np.random.SeedSequence([seed, fold]).generate_state(1)[0] >> 1),
            weights_digest=model.weights_digest() + further,
        )
        held_out = people.take(people.table.index.get_indexer(test["subject"]))
        held_out = replace(held_out, later={})
        yield (int(repeat), int(fold)), Task(fit_and_predict, model, training, held_out)


def further_files_digest(model: Model, people: Dataset) -> str:
    """A digest of what the model's transforms read beside the scans. Empty if there is nothing."""
    digests = [
        with_files(scan, transform.files()).digest
        for transform in model.transforms()
        if transform.files()
        for scans in people.with_later().scans[transform.modality].values()
        for scan in scans
    ]
    return content_key(digests) if digests else ""


def _transform_tasks(models: Sequence[Model], people: Dataset) -> list[Task]:
    transforms = dict.fromkeys(transform for model in models for transform in model.transforms())
    every_scan = people.with_later().scans
    return [
        transform.task(scan)
        for transform in transforms
        for scans in every_scan[transform.modality].values()
        for scan in scans
    ]
