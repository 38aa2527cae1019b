"""The papers' figures beside ours, for a study of the same kind of download."""

from collections.abc import Iterator, Sequence
from typing import Any

from alzfuse.papers.published import declared_row, published
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable
from alzfuse.report.words import MISSING, heading, interval, number, spread

SKIP_DEPARTURE = (
    "Unless table_skip is off, our slice networks start from a logistic regression on their table."
)
FUSION_TITLE = "“Multimodal Three-Class Alzheimer's Disease Classification: The MCI Bottleneck”"
BENCHMARK_TITLE = (
    "“TriFuse-AD: An Honest Multimodal Benchmark for Three-Stage Dementia Staging on OASIS-1 "
    "Structural MRI”"
)
FORMATS = {"fusion": "adni", "benchmark": "oasis1"}
FUSION_BRANCHES = ("tab", "mri", "pet", "hier")
FUSION_METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "f1_MCI", "auc")


def _models_by_row(results: Results, paper: str) -> dict[str, str]:
    """By row of this paper, our model that stands for it."""
    if results.cohort.get("format") != FORMATS[paper] or results.cohort.get("target"):
        return {}
    rows = {declared_row(entry) or "": model for model, entry in results.entries.items()}
    found = {row.partition(".")[2]: m for row, m in rows.items() if row.startswith(f"{paper}.")}
    branches = results.with_role("branch")
    if paper == "fusion" and {found.get(row) for row in FUSION_BRANCHES} == set(branches):
        # Only a fusion of just the paper's four branches is the paper's.
        fusions = results.with_role("fusion", "learned", "unnested", "variant")
        found |= {name: name for name in fusions}
    return found


def published_scores(results: Results, metric: str) -> dict[str, float]:
    """The paper's figure for each of our models that stands for one of its rows."""
    benchmark = {
        row: {"macro_f1": figures[0], "balanced_accuracy": figures[2]}
        for table in reversed(published()["benchmark"].values())
        for row, figures in table.items()
    }
    found: dict[str, dict[str, float]] = {}
    for paper, table in (("fusion", published()["fusion"]), ("benchmark", benchmark)):
        ours = _models_by_row(results, paper)
        found |= {ours[row]: figures for row, figures in table.items() if row in ours}
    return {
        m: row[metric] for m, row in found.items() if metric in row and not results.is_frozen(m)
    }


def published_subgroups(results: Results) -> tuple[str | None, dict[str, dict[str, float]]]:
    """Our model that stands for the benchmark paper's XGBoost, and that one's subgroup scores."""
    model = _models_by_row(results, "benchmark").get("xgboost")
    return (
        (model, published()["subgroups"]) if model and results.metric == "macro_f1" else (None, {})
    )


def has_papers_later_rival(results: Results) -> bool:
    """Whether the primary comparison is with the rival that the benchmark paper chose last."""
    rows = [declared_row(results.entries.get(name)) for name in results["settings"]["primary"]]
    return rows == ["benchmark.trifuse", "benchmark.densenet_concat"]


def fusion_paper(results: Results) -> ReportTable:
    theirs = {metric: published_scores(results, metric) for metric in FUSION_METRICS}
    rows = []
    for model in theirs["accuracy"]:
        row = {"Model": model}
        for metric, scores in theirs.items():
            ours = results["models"][model]["pooled"].get(metric)
            row |= {heading(metric): number(ours), paper_heading(metric): number(scores.get(model))}
        rows.append(row)
    return ReportTable(
        "fusion_paper",
        "Beside the published results on ADNI",
        f"Pooled figures: ours, and then those of the paper {FUSION_TITLE}. Its 881 participants "
        "are not this cohort, so the columns give context and test nothing."
        + " Our learned fusions, like its own, are somewhat flattered: see Fusion."
        * bool(results.with_role("unnested")),
        rows,
    )


def benchmark_models(results: Results) -> ReportTable:
    return ReportTable(
        "benchmark_table_1",
        "Beside the published results on OASIS-1: models",
        f"The paper is {BENCHMARK_TITLE}, and this is its Table 1. "
        f"Mean ± SD over our {results.runs} folds and the paper's 15. The interval is of our "
        "pooled macro-F1, from resampling people. A dash marks a model that was not run. "
        + SKIP_DEPARTURE,
        _benchmark_rows(results, "models", ("fold_mean", "fold_sd"), "f1_AD"),
    )


def benchmark_ablations(results: Results) -> ReportTable:
    return ReportTable(
        "benchmark_table_2",
        "Beside the published results on OASIS-1: ablations",
        "TriFuse-AD with one part changed at a time, and then whole, as in that paper's Table 2. "
        f"Mean ± SD over our {results.runs} folds and its 15. " + SKIP_DEPARTURE,
        _benchmark_rows(results, "ablations", ("fold_mean", "fold_sd"), "f1_AD"),
    )


def benchmark_baselines(results: Results) -> ReportTable:
    return ReportTable(
        "benchmark_table_3",
        "Beside the published results on OASIS-1: models without images",
        f"Table 3 of the paper {BENCHMARK_TITLE}. Pooled, as mean ± SD over our "
        f"{results['repeats']} repeats and its three.",
        _benchmark_rows(results, "baselines", ("pooled", "repeat_sd"), "recall_AD"),
    )


def _benchmark_rows(
    results: Results, table: str, summaries: tuple[str, str], last: str
) -> list[dict[str, str]]:
    theirs, models = published()["benchmark"][table], _models_by_row(results, "benchmark")
    if not theirs.keys() & models.keys():
        return []
    rows = []
    for model, ours, (macro_f1, sd, balanced_accuracy, of_ad) in _pairs(results, theirs, models):
        mean, deviation = (ours.get(summary, {}) for summary in summaries)
        rows.append(
            {
                "Model": model,
                "Kind": results.kind(model) if ours else MISSING,
                "Macro-F1": spread(mean.get("macro_f1"), deviation.get("macro_f1")),
                "95% interval": interval(ours["interval"]["macro_f1"] if ours else None),
                paper_heading("macro_f1"): spread(macro_f1, sd),
                heading("balanced_accuracy"): number(mean.get("balanced_accuracy")),
                paper_heading("balanced_accuracy"): number(balanced_accuracy),
                heading(last): number(mean.get(last)),
                paper_heading(last): number(of_ad),
            }
        )
    return rows


def _pairs(
    results: Results, table: dict[str, list[float]], models: dict[str, str]
) -> Iterator[tuple[str, dict[str, Any], Sequence[float | None]]]:
    """Ours and theirs by model. A frozen backbone is another model, and gets a row of its own."""
    for row, theirs in table.items():
        model = models.get(row, row)
        ours = results["models"][model] if row in models else {}
        if ours and results.is_frozen(model):
            yield row, {}, theirs
            yield model, ours, [None] * len(theirs)
        else:
            yield model, ours, theirs


def paper_heading(metric: str) -> str:
    """Head a column of published figures."""
    return f"Paper: {heading(metric)}"
