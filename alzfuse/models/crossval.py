"""The one cross-validation runner. Held-out labels join the table only after every prediction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.cohort.folds import HELD_OUT
from alzfuse.core.cache import Cache, Task
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json
from alzfuse.core.pool import gpu_count, gpu_sharers
from alzfuse.evaluation.predictions import class_numbers, empty_table, prediction_table
from alzfuse.models.contract import Dataset, Model, TrainingSet
from alzfuse.models.fit import DIAGNOSTICS_FILE, HELD_OUT_FILE, fit_and_predict


@dataclass(frozen=True)
class Fit:
    """One model on one fold. `folder` is its cache entry: `model/`, and the held-out results."""

    name: str
    repeat: int
    fold: int
    folder: Path


def cross_validate(
    models: Mapping[str, Model],
    people: Dataset,
    labels: pd.Series,
    classes: Sequence[str],
    folds: pd.DataFrame,
) -> list[Fit]:
    """Fit each model on each fold of the table. `labels` are class names, indexed by subject."""
    tasks = {
        (name, *split): task
        for name, model in models.items()
        for split, task in fold_tasks(model, narrow(people, model, name), labels, classes, folds)
    }
    lacking = {task.key for task in people.cache.lacks(tasks.values())}
    pending = {name for (name, *_), task in tasks.items() if task.key in lacking}
    unfinished = [model for name, model in models.items() if name in pending]
    people.cache.map(_transform_tasks(unfinished, people), "model inputs", gpu_sharers)
    run_fits(list(tasks.values()), people.cache, "fits")
    return [Fit(*key, people.cache.folder(task.key)) for key, task in tasks.items()]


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
    seen, fits = narrow(people, model, name), []
    if model.transforms():
        people.cache.map(_transform_tasks([model], seen), "model inputs", gpu_sharers)
    for (repeat, fold), task in fold_tasks(model, seen, labels, classes, folds):
        (folder := scratch / f"{repeat}-{fold}").mkdir(parents=True)
        task.function(folder, *task.arguments)
        fits.append(Fit(name, repeat, fold, folder))
    return fits


def run_fits(tasks: Sequence[Task], cache: Cache, what: str) -> None:
    """Run tasks whose first argument is a model. Those that need a GPU wait for one apart."""
    networks = [task for task in tasks if task.arguments[0].uses_gpu]
    others = [task for task in tasks if not task.arguments[0].uses_gpu]
    if cache.lacks(networks) and gpu_count():
        cache.map(networks, what, gpu_count)
        cache.map(others, what)
    else:
        cache.map(networks + others, what)  # the longest first, so that the workers end together


def narrow(people: Dataset, model: Model, name: str) -> Dataset:
    """Keep only what the model reads, so that nothing else can reach it or make it run again."""
    modalities = sorted({transform.modality for transform in model.transforms()})
    if absent := [modality for modality in modalities if modality not in people.scans]:
        raise InputError(
            f"{name}: needs {' and '.join(absent).upper()} scans, and this study has none. "
            "Switch it off with null"
        )
    try:
        columns = model.columns(people)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    scans = {modality: people.scans[modality] for modality in modalities}
    later = {modality: people.later.get(modality, {}) for modality in modalities}
    return Dataset(people.table[columns], scans, people.cache, later)


def fold_tasks(
    model: Model, people: Dataset, labels: pd.Series, classes: Sequence[str], folds: pd.DataFrame
) -> Iterator[tuple[tuple[int, int], Task]]:
    """For each repeat and fold, the task of fitting the model and predicting the held out."""
    for (repeat, fold, seed), rows in folds.groupby(["repeat", "fold", "seed"]):
        train, test = rows[rows["inner"] != HELD_OUT], rows[rows["inner"] == HELD_OUT]
        training = TrainingSet(
            people.take(people.table.index.get_indexer(train["subject"])),
            class_numbers(labels.loc[train["subject"]], classes),
            train["inner"].to_numpy(),
            seed=int(np.random.SeedSequence([seed, fold]).generate_state(1)[0] >> 1),
            weights_digest=model.weights_digest(),
        )
        held_out = people.take(people.table.index.get_indexer(test["subject"]))
        held_out = replace(held_out, later={})
        yield (int(repeat), int(fold)), Task(fit_and_predict, model, training, held_out)


def _transform_tasks(models: Sequence[Model], people: Dataset) -> list[Task]:
    transforms = dict.fromkeys(transform for model in models for transform in model.transforms())
    every_scan = people.with_later().scans
    return [
        transform.task(scan)
        for transform in transforms
        for scans in every_scan[transform.modality].values()
        for scan in scans
    ]


def collect_predictions(
    fits: Sequence[Fit], labels: pd.Series, classes: Sequence[str], file: str = HELD_OUT_FILE
) -> pd.DataFrame:
    """The prediction table of these fits. `file` chooses with or without plasma."""
    tables = []
    for fit in fits:
        result = read_json(fit.folder / file)
        splits = pd.DataFrame(
            {"repeat": fit.repeat, "fold": fit.fold, "subject": result["subject"]}
        )
        splits["label"] = splits["subject"].map(labels)
        probabilities, decisions = np.array(result["probabilities"]), np.array(result["decisions"])
        tables.append(prediction_table(fit.name, splits, classes, probabilities, decisions))
    return pd.concat(tables, ignore_index=True) if tables else empty_table(classes)


def collect_diagnostics(fits: Sequence[Fit]) -> dict[str, list[dict[str, Any]]]:
    """By model, a record per fold: what `fit` returned, and any `scores` of held-out people."""
    records: dict[str, list[dict[str, Any]]] = {}
    for fit in fits:
        record = {"repeat": fit.repeat, "fold": fit.fold}
        record |= read_json(fit.folder / DIAGNOSTICS_FILE)
        result = read_json(fit.folder / HELD_OUT_FILE)
        scores = {"scores": {"subject": result["subject"], **result["scores"]}}
        records.setdefault(fit.name, []).append({**record, **(scores if result["scores"] else {})})
    return records
