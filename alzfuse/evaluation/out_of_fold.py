"""Prediction tables of the same people, labels and folds, as arrays that line up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from alzfuse.core.errors import InputError
from alzfuse.evaluation.predictions import (
    KEY_COLUMNS,
    NOT_SCORED,
    class_numbers,
    classes_of,
    empty_table,
    prediction_table,
    probabilities_of,
)

ROUNDING_ERROR = 0.00501  # of a probability that was rounded to two decimals


@dataclass(frozen=True)
class OutOfFold:
    """Several models' out-of-fold predictions for the same people and folds.

    `splits` has the columns of `KEY_COLUMNS`, sorted by repeat and subject.

    By model, `probabilities` are (repeats, n, classes) and `decisions` (repeats, n). For a person
    whom a model cannot score, they are NaN and -1.
    """

    classes: tuple[str, ...]
    splits: pd.DataFrame
    probabilities: Mapping[str, np.ndarray]
    decisions: Mapping[str, np.ndarray]
    ordered: bool = True

    @property
    def models(self) -> list[str]:
        """The models' names."""
        return list(self.probabilities)

    @cached_property
    def repeats(self) -> int:
        """The number of repeats of the cross-validation."""
        return self.splits["repeat"].nunique()

    @cached_property
    def people(self) -> pd.DataFrame:
        """The first repeat's rows of `splits`: one per person."""
        return self.splits.iloc[: len(self.splits) // self.repeats]

    @cached_property
    def labels(self) -> np.ndarray:
        """Each person's class number."""
        return class_numbers(self.people["label"], self.classes)

    @cached_property
    def folds(self) -> np.ndarray:
        """The fold that holds each person out, as (repeats, n)."""
        return self.splits["fold"].to_numpy().reshape(self.repeats, -1)

    def scored_by(self, *models: str) -> np.ndarray:
        """Mark the people whom all of these models score."""
        return np.all([self.decisions[model][0] >= 0 for model in models], axis=0)

    def alone(self, model: str) -> "OutOfFold":
        """Keep one model, and the people whom it scores."""
        return self.take([model], self.scored_by(model))

    def with_models(self, probabilities: Mapping[str, np.ndarray]) -> "OutOfFold":
        """Replace the models by others, each deciding for its most probable class."""
        decisions = {
            name: np.where(np.isnan(values[..., 0]), -1, values.argmax(-1))
            for name, values in probabilities.items()
        }
        return replace(self, probabilities=probabilities, decisions=decisions)

    def take(self, models: Sequence[str], people: np.ndarray) -> "OutOfFold":
        """Keep these models, and the people for whom the mask is true."""
        return OutOfFold(
            self.classes,
            self.splits[np.tile(people, self.repeats)],
            {name: self.probabilities[name][:, people] for name in models},
            {name: self.decisions[name][:, people] for name in models},
            self.ordered,
        )

    def table(self) -> pd.DataFrame:
        """Return all models' predictions as one prediction table."""
        tables = [
            prediction_table(
                name,
                self.splits,
                self.classes,
                self.probabilities[name].reshape(len(self.splits), -1),
                self.decisions[name].ravel(),
            )
            for name in self.models
        ]
        return pd.concat(tables, ignore_index=True) if tables else empty_table(self.classes)


def by_model(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Split a prediction table into (model, rows), in order of appearance."""
    return ((str(name), rows) for name, rows in table.groupby("model", sort=False))


def align(tables: Mapping[str, pd.DataFrame], ordered: bool = True) -> OutOfFold:
    """Line up one table per model, and refuse any that differs from the first."""
    tables = {
        name: table.sort_values(["repeat", "subject"], ignore_index=True)
        for name, table in tables.items()
    }
    first_name, first = next(iter(tables.items()))
    classes = classes_of(first)
    for name, table in tables.items():
        _check_alone(name, table)
        _check_alike(name, table, first_name, first)
    shape = first["repeat"].nunique(), -1
    return OutOfFold(
        tuple(classes),
        first[KEY_COLUMNS],
        {
            name: probabilities_of(table).reshape(*shape, len(classes))
            for name, table in tables.items()
        },
        {
            name: class_numbers(table["decision"], classes).reshape(shape)
            for name, table in tables.items()
        },
        ordered,
    )


def _check_alone(name: str, table: pd.DataFrame) -> None:
    classes, subjects = classes_of(table), table["subject"]
    for column, known in (("label", classes), ("decision", [*classes, NOT_SCORED])):
        if len(unknown := table.loc[~table[column].isin(known), column].unique()):
            raise InputError(
                f"{name}: the {column} {_some(unknown)} is none of the classes that the p_ "
                f"columns name ({', '.join(classes)}). Spell both alike"
            )
    if len(twice := subjects[table.duplicated(["repeat", "subject"])].unique()):
        raise InputError(
            f"{name}: more than one row for {_some(twice)}. Keep one row per person, or tell "
            "the rows apart with a repeat or model column"
        )
    rows = subjects.value_counts(sort=False)
    if len(short := rows.index[rows < table["repeat"].nunique()]):
        raise InputError(f"{name}: some repeat has no row for {_some(short)}. Add the rows")
    labels = table.groupby("subject")["label"].nunique()
    if len(conflicting := labels.index[labels > 1]):
        raise InputError(f"{name}: the label of {_some(conflicting)} differs between repeats")
    blank = table["decision"] == NOT_SCORED
    if blank.all() or (blank.any() and blank.groupby(subjects).nunique().max() > 1):
        raise InputError(f"{name}: should score someone, and the same people in every repeat")
    probabilities = probabilities_of(table)
    in_range = (probabilities >= 0) & (probabilities <= 1 + 1e-6)
    tolerance = ROUNDING_ERROR * max(probabilities.shape[1], 3)
    valid = in_range.all(1) & (np.abs(probabilities.sum(1) - 1) <= tolerance)
    valid = np.where(blank, np.isnan(probabilities).all(1), valid)
    if not valid.all():
        example = probabilities[~valid][0]
        raise InputError(
            f"{name}: probabilities must lie between 0 and 1 and sum to one, but those of "
            f"{_some(subjects[~valid].unique())} do not: {' + '.join(f'{p:g}' for p in example)} "
            f"= {example.sum():g}. Give every class a p_ column, and no logits or percentages"
        )


def _check_alike(name: str, table: pd.DataFrame, first_name: str, first: pd.DataFrame) -> None:
    if classes_of(table) != classes_of(first):
        raise InputError(
            f"{name} has the classes {', '.join(classes_of(table))}, but {first_name} has "
            f"{', '.join(classes_of(first))}. Models can be compared only on the same classes"
        )
    for lacking, rows, having, other in (
        (name, table, first_name, first),
        (first_name, first, name, table),
    ):
        if missing := sorted(set(other["subject"].unique()) - set(rows["subject"].unique())):
            raise InputError(
                f"{lacking} is missing subjects that {having} has: {_some(missing)}. "
                "Every model must predict for the same people"
            )
    if len(table) != len(first):
        raise InputError(
            f"{name} has {table['repeat'].nunique()} repeats, but {first_name} has "
            f"{first['repeat'].nunique()}. Give every model the same repeats"
        )
    for column in ("label", "repeat", "fold"):
        if (differs := table[column] != first[column]).any():
            row = differs.idxmax()
            raise InputError(
                f"{name} and {first_name} disagree on the {column} of "
                f"{_some(table['subject'][differs].unique())}: {table[column][row]} against "
                f"{first[column][row]}. All models must share their labels, repeats and folds"
            )


def _some(values: Sequence[object]) -> str:
    more = f" and {len(values) - 3} more" if len(values) > 3 else ""
    return ", ".join(repr(str(value)) for value in values[:3]) + more
