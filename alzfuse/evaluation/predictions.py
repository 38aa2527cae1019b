"""The one prediction table: `model, repeat, fold, subject, label, p_<class>..., decision`.

Its probability columns give the classes, in order. Where a model cannot answer, for lack of a scan,
the probabilities are blank and the decision is `not scored`.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.core.files import read_csv, write_csv

KEY_COLUMNS = ["repeat", "fold", "subject", "label"]
# One more column, in the table of nested predictions: the fold whose fusions may train on the row.
OUTER_FOLD = "outer_fold"
NOT_SCORED = "not scored"  # as a class number, -1


def prediction_table(
    model: str,
    splits: pd.DataFrame,
    classes: Sequence[str],
    probabilities: np.ndarray,
    decisions: np.ndarray,
) -> pd.DataFrame:
    """Build a model's table for the people in `splits`, which has the `KEY_COLUMNS`."""
    table = splits[KEY_COLUMNS].reset_index(drop=True)
    table.insert(0, "model", model)
    table[[f"p_{name}" for name in classes]] = probabilities
    table["decision"] = np.array([*classes, NOT_SCORED])[decisions]
    return table


def empty_table(classes: Sequence[str]) -> pd.DataFrame:
    """What a branch that is switched off writes."""
    return pd.DataFrame(
        columns=["model", *KEY_COLUMNS, *(f"p_{name}" for name in classes), "decision"]
    )


def classes_of(table: pd.DataFrame) -> list[str]:
    """Read the classes, in order, from a table's `p_` columns."""
    return [column.removeprefix("p_") for column in table if column.startswith("p_")]


def probabilities_of(table: pd.DataFrame) -> np.ndarray:
    """Return a table's probabilities, as (rows, classes)."""
    return table[[f"p_{name}" for name in classes_of(table)]].to_numpy(float)


def class_numbers(names: pd.Series, classes: Sequence[str]) -> np.ndarray:
    """Turn a `label` or `decision` column into class numbers. An unknown name becomes -1."""
    return pd.Index(classes).get_indexer(names)


def write_predictions(path: Path, table: pd.DataFrame) -> None:
    """Write a prediction table as CSV."""
    write_csv(path, table)


def read_predictions(path: Path) -> pd.DataFrame:
    """Read a prediction table, keeping its ids and names as text."""
    return read_csv(path, text=("model", "subject", "label", "decision", "without"))
