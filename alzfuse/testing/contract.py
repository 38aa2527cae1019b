"""The checks of `check_model`."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from alzfuse.core.errors import InputError
from alzfuse.core.plugins import use_plugins
from alzfuse.evaluation.metrics import macro_auc
from alzfuse.evaluation.predictions import class_numbers
from alzfuse.models.adapters.objects import as_model
from alzfuse.models.contract import DEMOGRAPHICS, Dataset, Model, TrainingSet
from alzfuse.models.crossval import fold_tasks, narrow
from alzfuse.models.fit import MODEL_FOLDER, fit_and_predict, predict
from alzfuse.study.inputs import Inputs
from alzfuse.testing.cohort import make_inputs

TOLERANCE = 1e-5  # single precision adds in another order in another batch


class ContractError(AssertionError):
    """A model breaks the contract. The message says how, and what usually causes that."""


def check_model(
    model: Any,
    features: Sequence[str] | None = None,
    *,
    classes: int = 3,
    ordered: bool = True,
    min_auc: float | None = None,
) -> None:
    """Fit a model on a few made-up people, and raise `ContractError` if it could mislead a study.

    It must return probabilities, also for missing inputs; give the same result from the same seed;
    predict from its folder alone; predict each person apart from the others; and leave its inputs
    as they were.

    Args:
        model: As for `Study.cross_validate`: an `alzfuse.Model` or its class, a scikit-learn
            classifier, or a dict as in params.yaml, whose plugins are the working directory's.
        features: The columns that it reads. A column is made up for each pattern.
        classes: How many classes your target has.
        ordered: Whether they have an order.
        min_auc: If given, the AUC that it must reach on a strong planted signal. Every made-up
            column and scan carries that signal, and age and sex do not.
    """
    if isinstance(model, Mapping):
        use_plugins(Path())
    model = as_model(model, features)
    patterns = [*getattr(model, "features", ()), *(model.adjust_for or ())]
    columns = [re.sub(r"\[(.).*?\]|[*?]", lambda m: m[1] or "x", each.lower()) for each in patterns]
    with tempfile.TemporaryDirectory() as scratch:
        more = [name for name in columns if name not in DEMOGRAPHICS]
        inputs = make_inputs(Path(scratch), more, bool(model.transforms()), classes, ordered)
        check_on(model, inputs, Path(scratch) / "fits", min_auc)


def check_on(model: Model, inputs: Inputs, scratch: Path, min_auc: float | None = None) -> None:
    """The same checks, on the first fold of these inputs."""
    people, labels, classes, folds = inputs
    _, task = next(fold_tasks(model, narrow(people, model, "model"), labels, classes, folds))
    _, training, held_out = task.arguments
    tables = training.people.table.copy(), held_out.table.copy(), training.labels.copy()

    def probabilities(whom: Dataset, folder: Path) -> np.ndarray:
        with _as_breach():
            return predict(model, whom, folder).probabilities

    first = _fit(model, training, held_out, scratch / "first")
    expected = probabilities(held_out, first)
    unchanged = tables[0].equals(training.people.table) and tables[1].equals(held_out.table)
    if not unchanged or not np.array_equal(tables[2], training.labels):
        raise ContractError("the model changed its inputs in place. Work on a copy")
    _same(expected, probabilities(held_out, first), "two calls of predict differ. Is dropout on?")
    _same(
        expected,
        probabilities(held_out, _fit(model, training, held_out, scratch / "again")),
        "two fits with one seed differ. Start every random draw from training.seed, and keep "
        "nothing from one fit to the next",
    )
    _same(
        expected[:1],
        probabilities(held_out.take(np.array([0])), first),
        "a person's prediction depends on who else is predicted. Learn any scaling or imputation "
        "in fit, and save it",
    )
    _same(
        expected[0],
        probabilities(_with_others_changed(held_out), first)[0],
        "a person's prediction depends on the other held-out people's inputs",
    )

    relabelled = replace(training, labels=(training.labels + 1) % len(classes))
    _fit(model, relabelled, held_out, scratch / "other")
    moved = shutil.move(first, scratch / "moved")
    _same(
        expected,
        probabilities(held_out, Path(moved)),
        "predict does not rest on its folder alone, so every fold would get the last fit. Save "
        "all fitted state there, and none in the class or the module",
    )
    truth = class_numbers(labels[held_out.table.index], classes)
    if min_auc is not None and (auc := macro_auc(truth, expected)) < min_auc:
        raise ContractError(
            f"its AUC on a planted signal is {auc:.2f}, below {min_auc}. Are the columns of its "
            "probabilities in the order of the class numbers?"
        )


@contextmanager
def _as_breach() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ContractError(str(error)) from error


def _fit(model: Model, training: TrainingSet, held_out: Dataset, folder: Path) -> Path:
    folder.mkdir(parents=True)
    with _as_breach():
        fit_and_predict(folder, model, training, held_out)
    return folder / MODEL_FOLDER


def _same(expected: np.ndarray, found: np.ndarray, fault: str) -> None:
    if not np.allclose(expected, found, rtol=0, atol=TOLERANCE):
        raise ContractError(fault)


def _with_others_changed(people: Dataset) -> Dataset:
    """Everyone but the first gets other values and scans, and one of them gets no value at all."""
    others, table = people.table.index[1:], people.table.copy()
    table.loc[others] = 50 + 10 * table.loc[others]
    table.loc[others[0], table.columns.difference(DEMOGRAPHICS)] = np.nan
    scans = {
        modality: {**own, **dict.fromkeys(others, own[others[-1]])}
        for modality, own in people.scans.items()
    }
    return replace(people, table=table, scans=scans)
