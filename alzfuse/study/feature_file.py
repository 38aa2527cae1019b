"""`data/features.csv`: a row per person, and thousands of columns."""

import csv

import pandas as pd

from alzfuse.core.files import atomic, read_csv
from alzfuse.study.folder import StudyFolder


def load_features(study: StudyFolder) -> pd.DataFrame:
    """A row of inputs per person, indexed by subject."""
    table = read_csv(study.features).set_index("subject")
    # One array: pandas reads thousands of columns as one each, and then handles them one by one.
    return pd.DataFrame(table.to_numpy(float), table.index, table.columns)


def save_features(study: StudyFolder, table: pd.DataFrame) -> None:
    """Write seven digits. A row is formatted at once, where pandas would go cell by cell."""
    row_format = ",".join(["%.7g"] * table.shape[1])
    with atomic(study.features) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["subject", *table.columns])
        for subject, row in zip(table.index, table.to_numpy(float), strict=True):
            cells = (row_format % tuple(row.tolist())).replace("nan", "").split(",")
            writer.writerow([subject, *cells])
