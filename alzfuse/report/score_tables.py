"""Tables of how well the models did, and of how they compare."""

from typing import Any

from alzfuse.report import optimism
from alzfuse.report.papers import paper_heading, published_scores, published_subgroups
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable
from alzfuse.report.words import (
    MISSING,
    capital,
    heading,
    interval,
    metric_name,
    number,
    p_value,
    score,
    spread,
)

FAMILIES = {
    "primary": "named in params",
    "pairs": "all pairs",
    "site": "site alone",
    "fusion": "each branch",
    "superlearner": "fixed fusion",
    "ablation": "whole model",
    "external": "each baseline",
}
FIRST_VISIT = "What they were called from one visit, with nothing of their own follow-up."


def _people(results: Results, scored: dict[str, Any]) -> dict[str, str]:
    return {"People": str(scored["people"])} if results.scores_differ_in_people else {}


def _main_score(results: Results, model: str) -> dict[str, str]:
    scores, metric = results["models"][model], results.metric
    return {
        **_people(results, scores),
        heading(metric): number(scores["pooled"][metric]),
        "95% interval": interval(scores["interval"][metric]),
    }


def _other_scores(results: Results, model: str, metrics: list[str]) -> dict[str, str]:
    others = (name for name in metrics if name != results.metric)
    return {heading(name): score(name, results.pooled(model, name)) for name in others}


def leaderboard(results: Results) -> ReportTable:
    """Tabulate the competing models' pooled scores, best first."""
    first, *_, last = results["classes"]
    others = ["macro_f1", "balanced_accuracy", "accuracy", "auc", f"f1_{results.focus}"]
    others += ["severe_errors"] * results.has_stages
    shared = results["ranked_on"]["people"] * results.scores_differ_in_people
    published = published_scores(results, results.metric)
    rows = []
    for model in results["ranking"]:
        row = {"Model": model}
        if results.with_role("outside", "site") != list(results["models"]):
            row["Kind"] = results.kind(model)
        if shared:
            on_shared = number(results["ranked_on"]["scores"][model])
            row[f"{heading(results.metric)} on {shared} shared"] = on_shared
        row |= _main_score(results, model)
        if published:
            row[paper_heading(results.metric)] = number(published.get(model))
        rows.append(row | _other_scores(results, model, others))
    whose = "each model's own" if results.scores_differ_in_people else "all"
    over_repeats = f", averaged over {results['repeats']} repeats" * (results["repeats"] > 1)
    return ReportTable(
        "leaderboard",
        "Leaderboard",
        f"Pooled over {whose} people{over_repeats}. "
        "The interval resamples people and holds the fitted models fixed."
        + f" The order is that on the {shared} people whom all models score." * bool(shared)
        + f" A severe error confuses {first} and {last}." * results.has_stages
        + " Published figures come from another cohort or other folds." * bool(published),
        rows,
    )


def comparisons(results: Results) -> ReportTable:
    """Tabulate the corrected tests and their verdicts."""
    rows = [
        {
            "Model": each["model"],
            "Against": each["against"],
            "Family": FAMILIES.get(family) or f"best {results.role_name(family)}",
            **_people(results, each),
            **_verdict_cells(each["corrected"], each),
        }
        for family, members in results["comparisons"].items()
        for each in members
        if each["corrected"]
    ]
    return ReportTable(
        "comparisons",
        "The tests that give the verdicts",
        f"The difference in {metric_name(results.metric)}. {_how_tested(results)} Holm's "
        "correction applies within each family of comparisons, and not to the intervals.",
        rows,
    )


def _how_tested(results: Results) -> str:
    if results.external:
        return "The models are fixed, so the test resamples people."
    how = "is averaged over folds" if results["even_folds"] else "is pooled, as the folds differ"
    return (
        f"It {how}. The test allows for overlapping training sets, and is never more certain than "
        "resampling people allows."
    )


def ablations(results: Results) -> ReportTable:
    """Tabulate each ablation beside the whole model."""
    metric = heading(results.metric)
    rows = [
        {"Ablation": each["model"], metric: number(results.pooled(each["model"], results.metric))}
        | {"Whole model": each["against"]}
        | {f"Its {metric}": number(results.pooled(each["against"], results.metric))}
        | _verdict_cells(each["corrected"], each)
        for each in results["comparisons"].get("ablation", ())
        if each["corrected"]
    ]
    return ReportTable(
        "ablations",
        "Ablations",
        "Each is a model with one part changed or taken away. It is tested against the whole, and "
        "does not compete for best. Scores are pooled, and differences are as in the tests above.",
        rows,
    )


def _verdict_cells(test: dict[str, float], comparison: dict[str, Any]) -> dict[str, str]:
    return {
        "Difference": number(test["mean"]),
        "95% interval": interval([test["low"], test["high"]]),
        "p": p_value(test["p"]),
        "Holm p": p_value(comparison["holm"]),
        "Verdict": comparison["verdict"] or MISSING,
    }


def fixed_model_tests(results: Results) -> ReportTable:
    """Tabulate the bootstrap, McNemar and permutation tests, which give no verdict."""
    pairs = {
        (each["model"], each["against"]): each
        for members in results["comparisons"].values()
        for each in members
    }
    rows = [
        {
            "Model": model,
            "Against": against,
            **_people(results, each),
            "Pooled difference": number(each["difference"]),
            "Bootstrap 95% interval": interval(each["bootstrap"]),
            "Only model right": str(each["discordant"][0]),
            "Only other right": str(each["discordant"][1]),
            "McNemar p": p_value(each["mcnemar"]),
            "Permutation p": p_value(each["permutation"]),
        }
        for (model, against), each in pairs.items()
    ]
    return ReportTable(
        "uncorrected_tests",
        "Bootstrap, McNemar and permutation tests",
        f"Differences in {metric_name(results.metric)}. The bootstrap and McNemar's exact test "
        "(of accuracy, on the first repeat) hold the fitted models fixed. The permutation test "
        "treats overlapping folds as independent. All three overstate certainty about the "
        "methods, none is corrected for multiplicity, and no verdict rests on them.",
        rows,
    )


def variants(results: Results) -> ReportTable:
    """Tabulate the scores of all fusions and their ablations."""
    others = ["accuracy", f"f1_{results.focus}", f"recall_{results.focus}", "auc", "ece"]
    others += ["severe_errors"] * results.has_stages
    models = sorted(results.with_role("fusion", "learned", "unnested", "variant"))
    rows = [
        {"Model": model} | _main_score(results, model) | _other_scores(results, model, others)
        for model in models
    ]
    return ReportTable(
        "fusion_variants",
        "Fusion variants",
        "Pooled scores. “equal” weighs the branches equally, and its variants each leave one out. "
        "“fusion” has the weights in params. “meta” is a logistic regression on the branches, and "
        "its variants are recalibrated or favour the middle class. “superlearner” learns weights, "
        "which are pulled towards preset ones. "
        "Only those on the leaderboard compete for best. "
        f"{optimism.unnested(results)}".rstrip(),
        rows if len(rows) > 1 else [],
    )


def subgroups(results: Results) -> ReportTable:
    """Tabulate each subgroup's size, and the leading models' scores in it."""
    (xgboost, published), classes = published_subgroups(results), " / ".join(results["classes"])
    models = list(dict.fromkeys(filter(None, [*results.shortlist(5), xgboost])))
    rows = []
    for each in results["subgroups"]:
        scores = each["scores"] or {}
        row = {"By": capital(each["by"]), "Group": each["group"], "People": str(each["people"])}
        row[classes] = " / ".join(map(str, each["classes"])) if each["classes"] else MISSING
        row |= {f"Model {model}": number(scores.get(model)) for model in models}
        if published:
            row["Paper: xgboost"] = number(published.get(each["by"], {}).get(each["group"]))
        rows.append(row)
    return ReportTable(
        "subgroups",
        "Each subgroup's size and scores",
        f"Pooled {metric_name(results.metric)}. Groups of fewer than "
        f"{results['settings']['smallest_group']} people are not scored alone, nor is a site that "
        "lacks a class. The mix of classes moves a score too."
        + " The published table has the sexes' counts swapped, so its scores may be too."
        * bool(published),
        rows,
    )


def conversion(results: Results) -> ReportTable:
    """Tabulate what the middle class's people were called, by their later diagnosis."""
    classes = results["classes"]
    rows = [
        {"Model": model, "Outcome": each["outcome"], "People": str(each["people"])}
        | {
            f"Called {name}": _share((each["called"] or {}).get(model), index)
            for index, name in enumerate(classes)
        }
        for model in results.shortlist(3)
        for each in results["conversion"]
    ]
    return ReportTable(
        "conversion",
        f"People with {classes[1]}, by their later diagnosis",
        f"{optimism.pooled_visits(results) or FIRST_VISIT} Groups of fewer than "
        f"{results['settings']['smallest_group']} people are not broken down.",
        rows,
    )


def _share(shares: list[float | None] | None, index: int) -> str:
    return MISSING if not shares or shares[index] is None else f"{shares[index]:.0%}"


def panel(results: Results, model: str) -> ReportTable:
    """Tabulate every metric of one model."""
    scores = results["models"][model]
    rows = [
        {
            "Metric": heading(metric),
            "Pooled": score(metric, value),
            "95% interval": interval(scores["interval"][metric]),
            "Fold mean ± SD": spread(scores["fold_mean"][metric], scores["fold_sd"][metric])
            if results.has_folds
            else MISSING,
        }
        for metric, value in scores["pooled"].items()
    ]
    usual, most = scores["ece_if_calibrated"]
    caption = f"Perfect calibration would give an ECE of {number(usual)}, or up to {number(most)}."
    if results["runs_with_every_class"] < results.runs and results.has_folds:
        caption += (
            f" Fold means are of the {results['runs_with_every_class']} of {results.runs} folds "
            "that hold every class."
        )
    return ReportTable("panel", model, caption, rows)


def all_metrics(results: Results) -> ReportTable:
    """Tabulate every metric of every model as plain numbers, for further work."""
    rows = [
        {
            "model": model,
            "metric": metric,
            "pooled": number(value, 6),
            "low": number(scores["interval"][metric][0], 6),
            "high": number(scores["interval"][metric][1], 6),
            **{
                key: number(scores[key][metric], 6) for key in ("fold_mean", "fold_sd", "repeat_sd")
            },
        }
        for model, scores in results["models"].items()
        for metric, value in scores["pooled"].items()
    ]
    return ReportTable("all_metrics", "", "", rows)
