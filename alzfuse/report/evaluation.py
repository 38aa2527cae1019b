"""`alzfuse.evaluate`: scores, comparisons and a report for anyone's prediction tables."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.output_folder import OutputFolder
from alzfuse.core.settings import parse_settings
from alzfuse.evaluation import statistics as evaluation
from alzfuse.evaluation.external_tables import TableSource, read_covariates, read_external_tables
from alzfuse.evaluation.outputs import STATISTICS_FILES, Statistics, write_statistics
from alzfuse.evaluation.roles import Role
from alzfuse.evaluation.settings import EvaluateSettings, Metric
from alzfuse.report.answer import findings, headline
from alzfuse.report.files import ALL_METRICS, PAGE, REPORT_FILES
from alzfuse.report.results import Results

Location = str | os.PathLike[str]
TableLike: TypeAlias = pd.DataFrame | Location
COMPARISON_NAMES = ["family", "model", "against"]
COMPARISON_NUMBERS = [
    *("people", "difference", "bootstrap_low", "bootstrap_high"),
    *("fold_difference", "fold_low", "fold_high", "p", "p_holm"),
]


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The scores and comparisons of some models.

    Attributes:
        scores: A row per model, best first. Each metric is pooled over the `people` it scores,
            and has its 95% bootstrap interval in `<metric>_low` and `<metric>_high`.
        comparisons: A row per tested pair, on the ranking metric. `difference` is pooled, with a
            bootstrap interval. `fold_difference`, its interval and `p` are from the corrected
            t-test over folds, and `p_holm` allows for the other pairs of the `family`. `verdict`
            is `better`, `worse` or `unclear`. Without folds, the test and verdict are missing.
        statistics: The content of `statistics.json`.
        summary: The findings in a few sentences.
        notes: What was set aside or assumed in reading the tables.
        report: The path of `report.html`, if it was written.
    """

    scores: pd.DataFrame
    comparisons: pd.DataFrame
    statistics: Statistics
    summary: str
    notes: tuple[str, ...]
    report: Path | None

    def __repr__(self) -> str:
        metric = self.statistics["settings"]["metric"]
        shown = [metric, f"{metric}_low", f"{metric}_high", "balanced_accuracy", "auc"]
        table = self.scores[list(dict.fromkeys(shown))].rename_axis(None)
        return f"{self.summary}\n\n{table.to_string(float_format='{:.3f}'.format)}"


def evaluate(
    tables: TableLike | Iterable[TableLike],
    *,
    classes: Sequence[str] | None = None,
    ordered: bool = True,
    metric: Metric = "macro_f1",
    primary: tuple[str, str] | None = None,
    baselines: str | Sequence[str] = (),
    covariates: TableLike | None = None,
    out: Location | None = None,
    on_note: Callable[[str], None] | None = None,
) -> Evaluation:
    """Score and compare the models in prediction tables.

    Args:
        tables: One or more DataFrames, or paths of CSV or xlsx files. Each needs the columns
            `subject`, `label` and `p_<class>` for each class, and may have `model`, `repeat`,
            `fold` and `decision`. Verdicts need folds that all models share.
        classes: The classes, mildest first. By default, the order of a DataFrame's `p_` columns.
        ordered: Whether they have an order. Without one there is no kappa and no severe error.
        metric: What ranks and compares the models.
        primary: The comparison planned in advance: a model, then the one that it should beat.
        baselines: Models that the others should beat.
        covariates: A table of `subject` and any of `age`, `sex` and `site`, for subgroups.
        out: A folder for the report and the statistics. By default nothing is written.
        on_note: Called with each note, which is otherwise issued as a warning.

    Raises:
        InputError: If a table or an argument is wrong. Nothing is written then.
    """
    settings = parse_settings(EvaluateSettings, {"metric": metric, "primary": primary})
    if isinstance(tables, pd.DataFrame | str) or not isinstance(tables, Iterable):
        tables = [tables]
    sources = [_source(table, "tables") for table in tables]
    extra = None if covariates is None else _source(covariates, "covariates")
    folder = None if out is None else _output_folder(Path(out), [*sources, extra])
    if isinstance(classes, str):
        raise InputError(f"classes should be a list, such as ['CN', 'AD'], got {classes!r}")
    order = [] if classes is None else list(map(str, classes))

    notes: list[str] = []
    try:
        aligned = replace(read_external_tables(sources, order, notes.append), ordered=ordered)
        roles = _roles(aligned.models, [baselines] if isinstance(baselines, str) else baselines)
        people = pd.DataFrame()
        if extra is not None:
            people = read_covariates(extra, aligned.people["subject"], notes.append)
    finally:  # a note may explain the error
        for note in notes:
            if on_note:
                on_note(note)
            else:
                warnings.warn(note, stacklevel=2)
    statistics = evaluation.evaluate(aligned, evaluation.Context(roles, people), settings)
    if folder:
        _write(folder, statistics)
    return Evaluation(
        _scores(statistics),
        _comparisons(statistics),
        statistics,
        _summary(Results(statistics)),
        tuple(notes),
        None if out is None else Path(out) / PAGE,
    )


def _source(table: object, argument: str) -> TableSource:
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, str | os.PathLike):
        raise InputError(f"{argument}: expected a DataFrame or a path, got {type(table).__name__}")
    return Path(table)


def _output_folder(out: Path, sources: Sequence[TableSource | None]) -> OutputFolder:
    inputs = {path: "a table that was given" for path in sources if isinstance(path, Path)}
    folder = OutputFolder(out, "evaluate", [*STATISTICS_FILES, *REPORT_FILES], inputs)
    folder.check([*STATISTICS_FILES, PAGE, ALL_METRICS])  # the other files depend on the results
    return folder


def _roles(models: Sequence[str], baselines: Sequence[str]) -> dict[str, Role]:
    for name in baselines:
        if name not in models:
            raise InputError(f"the baseline {name!r} is no model: {did_you_mean(name, models)}")
    return {name: "baseline" if name in baselines else "outside" for name in models}


def _write(folder: OutputFolder, statistics: Statistics) -> None:
    from alzfuse.report.page import write_report

    with folder.writing() as made:
        write_statistics(made, statistics)
        write_report(made, Results(statistics))


def _scores(statistics: Statistics) -> pd.DataFrame:
    rows: dict[str, dict[str, float | None]] = {}
    for model in statistics["ranking"]:
        scores = statistics["models"][model]
        rows[model] = {"people": scores["people"]}
        for name, value in scores["pooled"].items():
            low, high = scores["interval"][name]
            rows[model] |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame.from_dict(rows, orient="index", dtype=float).rename_axis("model")


def _comparisons(statistics: Statistics) -> pd.DataFrame:
    def row(family: str, pair: dict[str, Any]) -> list[Any]:
        test = map((pair["corrected"] or {}).get, ("mean", "low", "high", "p"))
        numbers = [pair["people"], pair["difference"], *pair["bootstrap"], *test, pair["holm"]]
        return [family, pair["model"], pair["against"], *numbers, pair["verdict"]]

    families = statistics["comparisons"].items()
    rows = [row(family, pair) for family, pairs in families for pair in pairs]
    table = pd.DataFrame(rows, columns=[*COMPARISON_NAMES, *COMPARISON_NUMBERS, "verdict"])
    return table.astype(dict.fromkeys(COMPARISON_NUMBERS, float))


def _summary(results: Results) -> str:
    order = ", mildest first" * results["ordered"]
    lines = [
        f"{results['people']} people. Classes{order}: {', '.join(results['classes'])}.",
        results.best + headline(results),
        *(f"{each.question} {each.answer}. {each.reason}" for each in findings(results)),
    ]
    return "\n".join(lines)
