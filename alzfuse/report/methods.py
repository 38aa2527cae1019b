"""A methods paragraph, written from the params that produced the results."""

from collections.abc import Mapping
from typing import Any

from alzfuse.cohort.folds import FoldSettings
from alzfuse.cohort.sources import title
from alzfuse.fusion.settings import FusionSettings, StackSettings
from alzfuse.imaging.dictionary import REFERENCES
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.models.registry import describe_model
from alzfuse.report import optimism, uncertainty
from alzfuse.report.results import Results
from alzfuse.report.words import listed, metric_name

FORMAT_NAMES = {
    "adni": "an ADNI download",
    "oasis1": "OASIS-1",
    "oasis2": "OASIS-2",
    "bids": "a BIDS data set",
    "manifest": "the study's own table",
}
ENGINES = {
    "synthstrip": "SynthStrip",
    "n4": "N4",
    "fast": "FSL FAST",
    "torch": "alzfuse's own optimiser",
    "ants": "ANTs",
    "flirt": "FSL FLIRT",
}
RECIPES = {
    "logistic": "logistic regression",
    "xgboost": "XGBoost",
    "tabular_search": "a nested search over elastic-net and ExtraTrees models",
    "densenet3d": "a 3D DenseNet",
    "hierarchical": "a two-stage model of PET and plasma",
}
NESTED = (
    "They were fully nested: in each fold they trained on scores from branches that were "
    "cross-validated within its training people."
)


def methods(results: Results) -> str:
    parts = (
        (_question, _imaging, _folds, _visits, _models, _missing_scans, _fusion)
        if results.params
        else ()
    )
    return " ".join(
        filter(None, (part(results) for part in (_people, *parts, uncertainty.method, _statistics)))
    )


def _people(results: Results) -> str:
    sizes = zip(results["cohort"]["counts"]["people"], results["classes"], strict=False)
    who = f"{results['people']} people ({', '.join(f'{n} {name}' for n, name in sizes)})"
    if not results.cohort:
        return f"Predictions for {who} were evaluated as given."
    source = FORMAT_NAMES.get(results.cohort["format"], results.cohort["format"])
    if results["synthetic"]:
        return f"The cohort is synthetic: {who} were simulated in the layout of {source}."
    return f"The cohort held {who} from {source}."


def _question(results: Results) -> str:
    return results.question


def _imaging(results: Results) -> str:
    images = results.cohort["images"]
    if "t1" not in images:
        return ""
    if results["prealigned"]:
        return (
            "OASIS's own bias-corrected T88 volumes were moved to the 1 mm MNI152 template by "
            f"one fixed affine transform. {results.partial}"
        ).rstrip()
    settings = PreprocessSettings(**results.params["preprocess"])
    extract, bias, register = (
        ENGINES.get(name, name) for name in (settings.extract, settings.bias, settings.registration)
    )
    t1 = (
        f"T1-weighted scans were skull-stripped ({extract}), corrected for bias ({bias}) and "
        f"aligned to the 1 mm MNI152 template by a 12-parameter affine transform ({register})."
    )
    pet = " PET was averaged over frames, aligned rigidly to the T1 scan and resampled once."
    further = "".join(
        f" The {title(name)} ({each['tracer']}) was scaled by {REFERENCES[each['reference']]}."
        for name, each in results.cohort.get("pets", {}).items()
    )
    own = ""
    if settings.warp:
        engine = "ANTs SyN" if settings.warp == "ants" else "greedy, by local correlation"
        own = (
            f" A warp to the ICBM 2009c template ({engine}) gave each person's own regions, from "
            "the CerebrA atlas and their tissue. Features named volume_ml, icv_fraction, "
            "suvr_native and suvr_pvc are of those regions, and the last is corrected by the "
            "geometric transfer matrix. The others are of the Harvard-Oxford atlas."
        )
    return t1 + pet * (len(images) > 1) + own + further + f" {results.partial}".rstrip()


def _folds(results: Results) -> str:
    folds = FoldSettings(**results.params["folds"])
    strata = ["class", *results.balanced_by]
    split = (
        "whole sites" if folds.hold_out == "sites" else f"people, stratified by {listed(strata)}"
    )
    seeds = listed([str(seed) for seed in folds.seeds])
    repeats = f"repeated with seeds {seeds}" if len(folds.seeds) > 1 else f"seed {seeds}"
    return (
        f"All models shared one {folds.k}-fold split of {split} ({repeats}), and each was fitted "
        f"and tuned on its training people alone. {optimism.balanced_folds(results)}"
    ).rstrip()


def _visits(results: Results) -> str:
    if not results.cohort["images"] or results.cohort["visits"] == results["people"]:
        return ""
    return optimism.pooled_visits(results) or (
        "Each person was scored on their first visit alone; later scans served only to train any "
        "networks."
    )


def _models(results: Results) -> str:
    groups = {"branches": "Branches", "baselines": "Baselines", "benchmark": "Benchmark"}
    sentences = []
    for key, heading in groups.items():
        entries = (results.params[key] or {}).items()
        if models := [f"{name} ({_recipe(entry)})" for name, entry in entries if entry]:
            sentences.append(f"{heading}: {listed(models)}.")
    return " ".join(sentences)


def _missing_scans(results: Results) -> str:
    if not (optional := list(results.cohort.get("with_scan", ()))):
        return ""
    return (
        f"People without a usable {' or '.join(map(title, optional))} were kept. A model that "
        "reads its features was fitted on those who have it, and again on everyone without those "
        "features. Fusions shared the weight among the branches that could answer, and models were "
        "compared on the people that both scored."
    )


def _recipe(entry: Mapping[str, Any]) -> str:
    words = RECIPES.get(entry["model"]) or describe_model(entry)
    if entry.get("frozen"):
        words += " with a frozen backbone"
    if not entry.get("features"):
        return words
    words += f" on {', '.join(map(str, entry['features']))}"
    if entry["model"] in ("trifuse", "densenet_concat") and entry.get("table_skip", True):
        words += ", added to a logistic regression on those"
    return words


def _fusion(results: Results) -> str:
    if len(results.weights) < 2:
        return ""
    weights = listed([f"{weight:.3g} ({name})" for name, weight in results.weights.items()])
    soft = FusionSettings(**results.params["fusion"]).soft_decision
    stack = StackSettings(**results.params["stack"])
    text = f"The fixed fusion weighted the branches' out-of-fold scores by {weights}"
    if encoded := [name for name in soft.branches if name in results.weights]:
        text += f", taking the decision of {listed(encoded)} as a score of {soft.confidence:g}"
    return (
        f"{text}. A convex superlearner ({len(stack.lambdas)} penalties, global or classwise, "
        f"pulled to the {stack.primary_anchor} anchor) and a logistic meta-learner were selected "
        f"by inner cross-validation. {optimism.unnested(results) or NESTED}"
    )


def _statistics(results: Results) -> str:
    settings = results["settings"]
    text = (
        f"The main metric was {metric_name(results.metric)}, pooled over people"
        + " and averaged over repeats" * (results["repeats"] > 1)
        + f", with 95% percentile intervals from {settings['replicates']:,} bootstrap samples of "
        "people."
    )
    if results.has_folds and results["comparisons"]:
        text += (
            " Methods were compared by Nadeau and Bengio's corrected t-test on per-fold "
            "differences, two-sided at 0.05, with Holm's correction"
        )
        planned = " against ".join(
            settings["primary"] if "primary" in results["comparisons"] else ()
        )
        text += f" for all but the planned comparison of {planned}." if planned else "."
    return text
