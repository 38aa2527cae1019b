"""The papers' figures beside ours, for a study of the same kind of download."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from alzfuse.core.settings import read_yaml
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable
from alzfuse.report.words import MISSING, heading, interval, number, spread

SKIP_DEPARTURE = (
    "Unless table_skip is off, our slice networks start from a logistic regression on their table."
)
FUSION_METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "f1_MCI", "auc")


@cache
def _published() -> dict[str, Any]:
    return read_yaml(Path(__file__).parents[1] / "papers/published.yaml")


def _is(results: Results, data_format: str) -> bool:
    return results.cohort.get("format") == data_format


def published_scores(results: Results, metric: str) -> dict[str, float]:
    """By model, for those of ours that a paper has."""
    found: dict[str, dict[str, float]] = {}
    if _is(results, "adni"):
        found = _published()["fusion"]
    if _is(results, "oasis1"):
        for table in reversed(_published()["benchmark"].values()):
            found |= {
                model: {"macro_f1": row[0], "balanced_accuracy": row[2]}
                for model, row in table.items()
            }
    return {
        model: row[metric]
        for model, row in found.items()
        if model in results["models"] and metric in row and not results.is_frozen(model)
    }


def published_subgroups(results: Results) -> dict[str, dict[str, float]]:
    comparable = results.metric == "macro_f1" and "xgboost" in results["ranking"]
    return _published()["subgroups"] if _is(results, "oasis1") and comparable else {}


def fusion_paper(results: Results) -> ReportTable:
    theirs = {metric: published_scores(results, metric) for metric in FUSION_METRICS}
    rows = []
    for model in theirs["accuracy"]:
        row = {"Model": model}
        for metric, scores in theirs.items():
            ours = results["models"][model]["pooled"].get(metric)
            row |= {heading(metric): number(ours), _paper(metric): number(scores.get(model))}
        rows.append(row)
    return ReportTable(
        "fusion_paper",
        "Beside the fusion paper",
        "Pooled figures, ours and then the paper's. Its 881 ADNI participants are not this cohort, "
        "so the columns give context and test nothing."
        + " Our learned fusions, like its own, are not fully nested."
        * bool(results.with_role("unnested")),
        rows if _is(results, "adni") else [],
    )


def benchmark_models(results: Results) -> ReportTable:
    return ReportTable(
        "benchmark_table_1",
        "The benchmark paper's Table 1: models",
        f"Mean ± SD over our {results.runs} folds and the paper's 15. The interval is of our "
        "pooled macro-F1, from resampling people. A dash marks a model that was not run. "
        + SKIP_DEPARTURE,
        _benchmark_rows(results, "models", ("fold_mean", "fold_sd"), "f1_AD"),
    )


def benchmark_ablations(results: Results) -> ReportTable:
    return ReportTable(
        "benchmark_table_2",
        "The benchmark paper's Table 2: ablations of TriFuse-AD",
        f"A1 to A5, then the full model. Mean ± SD over {results.runs} folds (the paper's: 15). "
        + SKIP_DEPARTURE,
        _benchmark_rows(results, "ablations", ("fold_mean", "fold_sd"), "f1_AD"),
    )


def benchmark_baselines(results: Results) -> ReportTable:
    return ReportTable(
        "benchmark_table_3",
        "The benchmark paper's Table 3: table baselines",
        f"Pooled, as mean ± SD over our {results['repeats']} repeats and the paper's three.",
        _benchmark_rows(results, "baselines", ("pooled", "repeat_sd"), "recall_AD"),
    )


def _benchmark_rows(
    results: Results, table: str, summaries: tuple[str, str], last: str
) -> list[dict[str, str]]:
    published = _published()["benchmark"][table]
    if not _is(results, "oasis1") or not published.keys() & results["models"].keys():
        return []
    rows = []
    for model, ours, (macro_f1, sd, balanced_accuracy, of_ad) in _pairs(results, published):
        mean, deviation = (ours.get(summary, {}) for summary in summaries)
        rows.append(
            {
                "Model": model,
                "Kind": results.kind(model) if ours else MISSING,
                "Macro-F1": spread(mean.get("macro_f1"), deviation.get("macro_f1")),
                "95% interval": interval(ours["interval"]["macro_f1"] if ours else None),
                _paper("macro_f1"): spread(macro_f1, sd),
                heading("balanced_accuracy"): number(mean.get("balanced_accuracy")),
                _paper("balanced_accuracy"): number(balanced_accuracy),
                heading(last): number(mean.get(last)),
                _paper(last): number(of_ad),
            }
        )
    return rows


def _pairs(
    results: Results, published: dict[str, list[float]]
) -> Iterator[tuple[str, dict[str, Any], Sequence[float | None]]]:
    """Ours and theirs by model. A frozen backbone is another model, and gets a row of its own."""
    for model, theirs in published.items():
        ours = results["models"].get(model, {})
        if results.is_frozen(model):
            yield model, {}, theirs
            yield model, ours, [None] * len(theirs)
        else:
            yield model, ours, theirs


def _paper(metric: str) -> str:
    return f"Paper: {heading(metric)}"
