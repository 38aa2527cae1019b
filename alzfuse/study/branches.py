"""The prediction tables of a study's branches."""

import pandas as pd

from alzfuse.evaluation.predictions import read_predictions
from alzfuse.study import layout as study


def enabled_branches() -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """The tables of the branches that are on, and one with the same columns and no row."""
    tables = {name: read_predictions(study.predictions_file(name)) for name in study.BRANCHES}
    return {name: table for name, table in tables.items() if len(table)}, tables["tab"].iloc[:0]
