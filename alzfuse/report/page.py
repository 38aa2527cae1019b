"""The report: one offline page, with its tables and figures as files beside it."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from alzfuse.core.files import write_text
from alzfuse.report import answer, brain, charts, papers, score_tables, study_tables, uncertainty
from alzfuse.report.drawing import house_style
from alzfuse.report.methods import methods
from alzfuse.report.results import Results
from alzfuse.report.words import SYNTHETIC, SYNTHETIC_MODEL

TABLES = {
    "flow": study_tables.flow,
    "cohort": study_tables.cohort,
    "superlearner_weights": study_tables.superlearner_weights,
    "stages": study_tables.stages,
    "regions": study_tables.regions,
    "suvr": study_tables.suvr,
    "leaderboard": score_tables.leaderboard,
    "comparisons": score_tables.comparisons,
    "uncorrected_tests": score_tables.fixed_model_tests,
    "fusion_variants": score_tables.variants,
    "subgroups": score_tables.subgroups,
    "conversion": score_tables.conversion,
    "conformal_sets": uncertainty.sets,
    "calibration_and_severity": uncertainty.calibration,
    "fusion_paper": papers.fusion_paper,
    "benchmark_table_1": papers.benchmark_models,
    "benchmark_table_2": papers.benchmark_ablations,
    "benchmark_table_3": papers.benchmark_baselines,
}
CHARTS = {
    "comparison": charts.comparison_bars,
    "confusion": charts.confusion_grid,
    "roc": charts.roc_curves,
    "calibration": charts.calibration_curves,
    "operating_point": uncertainty.operating_chart,
    "subgroups": charts.subgroup_chart,
    "suvr": charts.suvr_chart,
    "regions": brain.region_map,
}
PAGE, ALL_METRICS = "report.html", "tables/all_metrics.csv"
# Every file that a report can have.
REPORT_FILES = (
    PAGE,
    ALL_METRICS,
    *(f"tables/{name}.{kind}" for name in TABLES for kind in ("csv", "tex")),
    *(f"figures/{name}.svg" for name in CHARTS),
)


def write_report(folder: Path, results: Results) -> None:
    synthetic = results["synthetic"]
    tables = {name: table for name, make in TABLES.items() if (table := make(results)).rows}
    with house_style():
        figures = {name: chart for name, draw in CHARTS.items() if (chart := draw(results))}
        drawings = {name: chart.svg(name, synthetic) for name, chart in figures.items()}
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        results=results,
        warning=(SYNTHETIC_MODEL if results.external else SYNTHETIC) * synthetic,
        headline=answer.headline(results),
        caveats=answer.caveats(results),
        findings=answer.findings(results),
        tables=tables,
        figures=figures,
        drawings={name: _inline(svg) for name, svg in drawings.items()},
        panels=[score_tables.panel(results, model) for model in results["ranking"]],
        methods=methods(results),
    )
    files = {f"figures/{name}.svg": svg for name, svg in drawings.items()}
    files |= {f"tables/{name}.csv": table.csv(synthetic) for name, table in tables.items()}
    files |= {f"tables/{name}.tex": table.latex(synthetic) for name, table in tables.items()}
    files[ALL_METRICS] = score_tables.all_metrics(results).csv(synthetic)
    for name, text in (files | {PAGE: page}).items():
        write_text(folder / name, text)


def _inline(svg: str) -> Markup:
    """matplotlib's ids of groups and images recur, and a page's ids must differ."""
    return Markup(re.sub(r'(<(?:g|image)\b[^>]*) id="[^"]*"', r"\1", svg))
