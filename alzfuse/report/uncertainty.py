"""The report's part on the fusion's sets, calibration, severity and operating point."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from alzfuse.report.drawing import INK, MUTED, PALETTE, WIDTH, Chart, panels
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable
from alzfuse.report.words import capital, number

Figures = Mapping[str, Any]


def _groups(results: Results) -> dict[str, Figures]:
    """Everyone with the data that they have, then each pattern of data if there are several."""
    if not results.uncertainty:
        return {}
    patterns = results.uncertainty["patterns"]
    named = {capital(name): each for name, each in patterns.items()} if len(patterns) > 1 else {}
    return {"Own data": results.uncertainty["overall"], **named}


def _percent(results: Results, setting: str) -> str:
    share = results.uncertainty.get("settings", {}).get(setting)
    return f"{100 * share:g}%" if share else ""


def _source(results: Results) -> str:
    return "the study that made the model" if results.external else "the other folds"


def sets(results: Results) -> ReportTable:
    """Tabulate the conformal sets' coverage and size, for each pattern of data."""
    rows = [
        {
            "Data used": name,
            "People": str(sum(each["people"].values())),
            "Macro-F1": number(each["macro_f1"]),
            **{f"Coverage {label}": number(share) for label, share in each["coverage"].items()},
            "Mean size": number(each["set_size"], 2),
            "Share with one class": number(each["single_class_sets"], 2),
        }
        for name, each in _groups(results).items()
    ]
    refused = results.uncertainty.get("refused_visits")
    masked = (
        " The other rows are of everyone who has the data named, with the rest withheld, and use "
        "the branches that can still run."
    )
    return ReportTable(
        "conformal_sets",
        "Conformal sets",
        f"A set lists the classes that cannot be ruled out, and should hold the true one for "
        f"{_percent(results, 'coverage')} of each class. It is calibrated on {_source(results)}; a "
        "class with very few people there is in every set."
        + masked * (results.has_folds and len(rows) > 1)
        + f" Visits that got no prediction, and are in no figure: {refused}." * bool(refused),
        rows,
    )


def calibration(results: Results) -> ReportTable:
    """Tabulate calibration and severity, for each pattern of data."""
    rows = [
        {
            "Data used": name,
            "Log-loss": number(each["log_loss"]),
            "Calibrated log-loss": number(each["calibrated_log_loss"]),
            "ECE": number(each["ece"]),
            "Calibrated ECE": number(each["calibrated_ece"]),
            "ECE if perfect": number(each["ece_if_calibrated"]),
            **(_severity_cells(results, each) if results.has_stages else {}),
        }
        for name, each in _groups(results).items()
    ]
    first, *_, last = results["classes"]
    severity = (
        f" Severity is the expected stage, from 0 for {first} to {len(results['classes']) - 1} for "
        f"{last}; a constant guess would have the SD of stage as its RMSE. Correlations are "
        "Spearman's."
    )
    return ReportTable(
        "calibration_and_severity",
        "Calibration" + " and severity" * results.has_stages,
        f"The fusion's probabilities before and after rescaling them, as learned on "
        f"{_source(results)}. Lower is better, but chance keeps even a perfect ECE above zero."
        + severity
        * results.has_stages,
        rows,
    )


def _severity_cells(results: Results, figures: Figures) -> dict[str, str]:
    names = {
        "Severity RMSE": "severity_rmse",
        "SD of stage": "stage_sd",
        "Severity with stage": "severity_against_stage",
    }
    if results.uncertainty["overall"]["severity_against_mmse"] is not None:
        names["Severity with MMSE"] = "severity_against_mmse"
    return {heading: number(figures[name], 2) for heading, name in names.items()}


def operating_chart(results: Results) -> Chart | None:
    """Draw accuracy against one class's recall, and the mean severity, where those are defined."""
    overall, middle = results.uncertainty.get("overall"), results["classes"][1]
    if not overall or not (count := bool(overall["curve"]) + results.has_stages):
        return None
    figure, axes = panels(count, 2.75, left=0.7, top=0.35, gap=0.22, width=count * WIDTH / 2)
    if results.has_stages:
        _severity_bars(axes[-1], overall["severity"])
    if not overall["curve"]:
        return Chart("Severity", "The mean expected stage of each class.", figure)
    _recall_curve(axes[0], overall, middle)
    wanted = _percent(results, "mci_recall")
    caption = (
        f"Each dot aims at a recall of {middle}, from 5% to 100%, by a threshold from "
        f"{_source(results)}. The ring is the decision in use, "
        + (f"which aims at {wanted}." if wanted else "the most probable class.")
        + (" Give --mci-recall" if results.external else " Set uncertainty.mci_recall")
        + " to move it."
    )
    return Chart("Operating point" + " and severity" * results.has_stages, caption, figure)


def _severity_bars(panel: Axes, severity: Figures) -> None:
    heights, stages = np.array(list(severity.values()), float), range(len(severity))
    panel.bar_label(panel.bar(list(severity), heights, 0.55, color=PALETTE[0]), fmt="%.2f")
    panel.set(
        title="Mean severity", xlabel="True class", ylim=(0, stages[-1] + 0.15), yticks=stages
    )
    panel.grid(axis="y")


def _recall_curve(panel: Axes, figures: Figures, middle: str) -> None:
    recall, accuracy = np.array([(p["recall"], p["accuracy"]) for p in figures["curve"]], float).T
    panel.plot(recall, accuracy, "o-", color=PALETTE[0], markersize=3, linewidth=1, clip_on=False)
    ring = np.array([figures["recall"][middle], figures["accuracy"]], float)
    panel.plot(*ring, "o", color=INK, markersize=10, fillstyle="none", clip_on=False)
    largest = max(figures["people"].values()) / sum(figures["people"].values())
    panel.axhline(largest, color=MUTED, linewidth=0.7, linestyle=":")
    panel.text(0.01, largest - 0.06, "always the largest class", color=MUTED, size=8.5)
    panel.set(title=f"The cost of finding {middle}", xlabel=f"Recall of {middle}")
    panel.set(ylabel="Accuracy", xlim=(0, 1), ylim=(0, 1))
    panel.grid()


def method(results: Results) -> str:
    """Word the methods text on calibration and conformal sets."""
    if not results.uncertainty:
        return ""
    text = (
        "The fusion was calibrated by a temperature and class biases, and given class-wise "
        f"conformal sets [@conformal] at {_percent(results, 'coverage')}, for each pattern of "
        f"missing data and from the out-of-fold scores of {_source(results)}."
    )
    if results.has_folds:
        text += " The models that gave those scores had the test fold among their training people."
    return text
