"""Whether a saved model holds its training people's inputs, as an SVM does."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

# Under these names scikit-learn's estimators keep values of individual rows. skops and pickle
# both store the names as plain text.
ATTRIBUTES = (
    *("support_vectors_", "_fit_X", "X_fit_", "X_train_", "label_distributions_"),
    *("component_indices_", "_x_scores", "quantiles_", "oob_decision_function_"),
)
SOUGHT_COLUMNS, SOUGHT_VALUES = 3, 12
MAX_BYTES = 2**28  # of a file that is searched


def training_rows_in(files: Iterable[Path], table: pd.DataFrame) -> str:
    """The sign that these files hold rows of `table`, or "" if there is none.

    Rows that were transformed, or compressed, are found only under scikit-learn's names for them.
    """
    sought = _telling_values(table)
    for file in files:
        with file.open("rb") as opened:
            content = opened.read(MAX_BYTES)
        for name in ATTRIBUTES:
            if name.encode() in content:
                return f"{file.name} has {name}"
        for column, values in sought.items():
            if np.mean([any(form in content for form in _forms(each)) for each in values]) > 0.5:
                return f"{file.name} has people's {column}"
    return ""


def _telling_values(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """From the columns with the most different values. Round ones occur in any model."""
    distinct = {
        str(name): np.unique(values[values.notna() & (values % 0.25 != 0)])
        for name, values in table.items()
    }
    names = sorted(distinct, key=lambda name: -len(distinct[name]))[:SOUGHT_COLUMNS]
    return {
        name: np.random.default_rng(0).choice(distinct[name], SOUGHT_VALUES, replace=False)
        for name in names
        if len(distinct[name]) >= SOUGHT_VALUES
    }


def _forms(value: np.float64) -> list[bytes]:
    text = [f"{value}{end}".encode() for end in ",]\n"]
    return [value.tobytes(), np.float32(value).tobytes(), *text]
