"""The measures of diagnostic accuracy that a clinical journal asks for."""

from itertools import combinations

from alzfuse.evaluation.panel import pair_metric
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable
from alzfuse.report.words import interval, number

MODELS_SHOWN = 3
MEASURES = {"Sensitivity": "recall", "Specificity": "specificity", "PPV": "precision", "NPV": "npv"}


def diagnostic_accuracy(results: Results) -> ReportTable:
    """Tabulate the leading models' sensitivity, specificity and predictive values."""
    classes = results["classes"]
    positive = classes[1:] if len(classes) == 2 else classes
    rows = [
        {"Model": model, "Finding": name}
        | {words: _cell(results, model, f"{key}_{name}") for words, key in MEASURES.items()}
        for model in results.shortlist(MODELS_SHOWN)
        for name in positive
        if name in results["models"][model]["roc"]  # someone has it
    ]
    return ReportTable(
        "diagnostic_accuracy",
        "Sensitivity, specificity and predictive values",
        f"Each class against {'the rest' if len(classes) > 2 else classes[0]}, with 95% intervals. "
        "The positive and negative predictive values (PPV, NPV) hold only for this cohort's mix of "
        "classes.",
        rows,
    )


def pairwise_auc(results: Results) -> ReportTable:
    """Tabulate the leading models' AUC for each pair of classes."""
    pairs = combinations(results["classes"], 2) if len(results["classes"]) > 2 else ()
    rows = [
        {"Classes": " against ".join(pair)}
        | {
            f"Model {model}": _cell(results, model, pair_metric(*pair))
            for model in results.shortlist(MODELS_SHOWN)
        }
        for pair in pairs
    ]
    return ReportTable(
        "pairwise_auc",
        "AUC for each pair of classes",
        "Among the people of two classes, ranked by the ratio of those two probabilities, with 95% "
        "intervals.",
        rows,
    )


def calibration_errors(results: Results) -> ReportTable:
    """Set each model's calibration error beside what perfect calibration would give."""
    rows = []
    for model in results["ranking"]:
        ece = results.pooled(model, "ece")
        usual, most = results["models"][model]["ece_if_calibrated"]
        row = {"Model": model, "ECE": number(ece), "If perfectly calibrated": number(usual)}
        beyond = "yes" if ece > most else "no"
        rows.append(row | {"At most, 19 times in 20": number(most), "Beyond chance": beyond})
    return ReportTable(
        "calibration_error",
        "Calibration error, beside what chance alone gives",
        "The expected calibration error (ECE) is the mean gap between a model's confidence and how "
        "often it is right. Even true probabilities leave a gap in so few people, so compare it "
        "with the next columns and not with zero.",
        rows,
    )


def _cell(results: Results, model: str, metric: str) -> str:
    scores = results["models"][model]
    if (value := scores["pooled"][metric]) is None:
        return number(None)
    return f"{number(value, 2)} {interval(scores['interval'][metric], 2)}"
