"""The one cross-validation runner. Held-out labels join the table only after every prediction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.cohort.folds import HELD_OUT
from alzfuse.core.cache import Task
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json, write_json
from alzfuse.core.pool import gpu_count, gpu_sharers
from alzfuse.evaluation.predictions import class_numbers, empty_table, prediction_table
from alzfuse.models.contract import Dataset, Model, Prediction, TrainingSet

HELD_OUT_FILE = "held_out.json"
NO_PLASMA_FILE = "held_out_no_plasma.json"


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
    people.cache.map(_transform_tasks(unfinished, people), "views", gpu_sharers)
    on_gpu = any(model.uses_gpu for model in unfinished)
    folders = people.cache.map(list(tasks.values()), "fits", gpu_count if on_gpu else lambda: None)
    return [Fit(*key, folder) for key, folder in zip(tasks, folders, strict=True)]


def narrow(people: Dataset, model: Model, name: str) -> Dataset:
    """Only what the model reads, so that nothing else can reach it or make it run again."""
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
        yield (int(repeat), int(fold)), Task(_fit_and_predict, model, training, held_out)


def _fit_and_predict(folder: Path, model: Model, training: TrainingSet, held_out: Dataset) -> None:
    (folder / "model").mkdir()
    diagnostics = model.fit(training, folder / "model")
    inputs = {"reads": held_out.sources(), "voxels": bool(held_out.scans)}
    write_json(folder / "diagnostics.json", inputs | diagnostics)
    prediction = model.predict(held_out, folder / "model")
    write_json(folder / HELD_OUT_FILE, _plain(held_out, prediction))
    # What the same people would get without plasma, to calibrate for new people who lack it.
    if markers := held_out.columns(["plasma.*"]):
        masked = replace(held_out, table=held_out.table.assign(**dict.fromkeys(markers, np.nan)))
        prediction = model.predict(masked, folder / "model")
    write_json(folder / NO_PLASMA_FILE, _plain(held_out, prediction))


def _plain(people: Dataset, prediction: Prediction) -> dict[str, Any]:
    return {
        "subject": list(people.table.index),
        "probabilities": prediction.probabilities.tolist(),
        "decisions": prediction.decisions.tolist(),
        "scores": {name: values.tolist() for name, values in prediction.scores.items()},
    }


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
        record |= read_json(fit.folder / "diagnostics.json")
        result = read_json(fit.folder / HELD_OUT_FILE)
        scores = {"scores": {"subject": result["subject"], **result["scores"]}}
        records.setdefault(fit.name, []).append({**record, **(scores if result["scores"] else {})})
    return records
