"""The statistics as files, for people and for `dvc metrics` and `dvc plots`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.core.files import write_csv, write_json
from alzfuse.evaluation.curves import FALSE_POSITIVE_RATES
from alzfuse.evaluation.training import curve_table

Statistics = dict[str, Any]  # the content of statistics.json
SUMMARISED = ("macro_f1", "auc", "balanced_accuracy", "accuracy")
STATISTICS_FILES = SUMMARY, STATISTICS = "summary.json", "statistics.json"


def featured_model(statistics: Statistics) -> str:
    """Name the fixed fusion, or where there is none the highest-ranked model."""
    fusions = (name for name, each in statistics["models"].items() if each["role"] == "fusion")
    return next(fusions, statistics["ranking"][0])


def summary(statistics: Statistics) -> dict[str, dict[str, Any]]:
    """Pick the few numbers that DVC shows: the featured model's first, and in more detail.

    Each is a column of `dvc exp show`.
    """
    featured = featured_model(statistics)
    rows: dict[str, dict[str, Any]] = {}
    details = [*(f"f1_{name}" for name in statistics["classes"]), "severe_errors"]
    for model in sorted(statistics["models"], key=lambda name: name != featured):
        if model in statistics["ranking"]:
            scores, names = statistics["models"][model], [*SUMMARISED, *details * (not rows)]
            rows[model] = {n: scores["pooled"][n] for n in names if n in scores["pooled"]}
            if scores["people"] < statistics["people"]:
                rows[model]["people"] = scores["people"]
    return rows | {featured: rows[featured] | _origin(statistics)}


def plot_tables(statistics: Statistics) -> dict[str, pd.DataFrame]:
    """Make the tables that `dvc plots` draws: scores, training, and one model in detail."""
    name, classes = featured_model(statistics), statistics["classes"]
    model = statistics["models"][name]
    rates = np.mean(list(model["roc"].values()), 0).round(4)
    cells = [f"{true} called {called}" for true in classes for called in classes]
    details = {
        "roc": {"false_positive_rate": FALSE_POSITIVE_RATES, "true_positive_rate": rates},
        "confusion": {"cell": cells, "people": np.ravel(model["confusion"])},
    }
    scores = [
        {"model": each, "macro_f1": row["macro_f1"]} for each, row in summary(statistics).items()
    ]
    tables = {key: pd.DataFrame({"model": name, **columns}) for key, columns in details.items()}
    tables["models"] = pd.DataFrame(scores)
    tables["training"] = curve_table(statistics["training"])
    return {key: table.assign(**_origin(statistics)) for key, table in tables.items()}


def _origin(statistics: Statistics) -> dict[str, bool]:
    return {"synthetic": True} if statistics["synthetic"] else {}


def write_statistics(folder: Path, statistics: Statistics) -> None:
    """Write `summary.json` and `statistics.json`."""
    write_json(folder / SUMMARY, summary(statistics))
    write_json(folder / STATISTICS, statistics)


def write_plot_tables(folder: Path, statistics: Statistics) -> None:
    """Write each of `plot_tables` as a CSV file."""
    for name, table in plot_tables(statistics).items():
        write_csv(folder / f"{name}.csv", table)
