"""The methods section, written from the params that produced the results."""

from collections.abc import Mapping
from typing import Any

from alzfuse.cohort.sources import title
from alzfuse.core.version import __version__
from alzfuse.fusion.settings import FusionSettings
from alzfuse.models.registry import describe_model
from alzfuse.report import optimism, uncertainty
from alzfuse.report.imaging_methods import engine_libraries, imaging
from alzfuse.report.references import with_citations
from alzfuse.report.results import Results
from alzfuse.report.words import inputs_name, listed, metric_name

FORMAT_NAMES = {
    "adni": "the Alzheimer's Disease Neuroimaging Initiative (ADNI) [@adni]",
    "oasis1": "OASIS-1 [@oasis1]",
    "oasis2": "OASIS-2 [@oasis2]",
    "bids": "a BIDS data set",
    "manifest": "the study's own table",
}
RECIPES = {
    "logistic": "a logistic regression",
    "xgboost": "a gradient-boosted model (XGBoost [@xgboost])",
    "tabular_search": "an ensemble of elastic-net and ExtraTrees models, chosen in inner folds,",
    "densenet3d": "a 3D DenseNet [@densenet]",
    "hierarchical": "a two-stage classifier",
    "voxel": "a ridge regression",
}
GROUPS = {"branches": "branch", "baselines": "baseline", "benchmark": "model"}
LIBRARIES = {
    "torch": "PyTorch",
    "monai": "MONAI",
    "timm": "timm",
    "antspyx": "ANTsPy",
    "deepbet": "deepbet",
    "scikit-learn": "scikit-learn",
    "xgboost": "XGBoost",
    "numpy": "NumPy",
    "scipy": "SciPy",
}
NESTED = "They trained on scores from a second cross-validation within each fold's training people."


def methods(results: Results) -> tuple[list[str], list[str]]:
    """Write the paragraphs, and list the works that they cite."""
    paragraphs = [[_people(results)], [uncertainty.method(results), _statistics(results)]]
    if results.params:
        paragraphs[0] += [results.question, _visits(results)]
        paragraphs[1:1] = [
            [imaging(results)],
            [_models(results), _corrections(results), _missing(results), _fusion(results)],
        ]
        paragraphs[-1].insert(0, _folds(results))
    paragraphs[-1].append(_software(results))
    return with_citations([" ".join(filter(None, each)) for each in paragraphs if any(each)])


def _people(results: Results) -> str:
    sizes = zip(results["cohort"]["counts"]["people"], results["classes"], strict=False)
    who = f"{results['people']} people ({', '.join(f'{n} {name}' for n, name in sizes)})"
    if results.external:
        return (
            f"An exported model was applied to {who}, each at their first usable visit, with the "
            "preprocessing of its own study. Nothing was refitted or recalibrated."
        )
    if not results.cohort:
        return f"Predictions for {who} were evaluated as given."
    source = FORMAT_NAMES.get(results.cohort["format"], results.cohort["format"])
    if results["synthetic"]:
        return f"The cohort is synthetic: {who} were simulated in the layout of {source}."
    return f"The cohort held {who} from {source}."


def _folds(results: Results) -> str:
    folds = results.fold_settings
    split = {
        "people": f"{folds.k}-fold cross-validation of people, stratified by "
        + listed(["class", *results.balanced_by]),
        "sites": f"{folds.k}-fold cross-validation of whole sites",
        "each_site": f"leave-one-site-out cross-validation over {results['folds']} sites",
    }[folds.hold_out]
    seeds = listed([str(seed) for seed in folds.seeds])
    repeats = f"repeated with seeds {seeds}" if len(folds.seeds) > 1 else f"seed {seeds}"
    return (
        f"All models shared one {split} ({repeats}), and each was fitted and tuned on its training "
        "people alone."
        + " Inner folds kept sites whole wherever every class allowed it." * folds.by_site
        + f" {optimism.balanced_folds(results)}"
    ).rstrip()


def _visits(results: Results) -> str:
    if not results.cohort["images"] or results.cohort["visits"] == results["people"]:
        return ""
    return optimism.pooled_visits(results) or (
        "Each person was scored on their first visit alone; later scans served only to train any "
        "networks."
    )


def _models(results: Results) -> str:
    sentences = [
        f"The {words} “{name}” was {_recipe(results, entry)}."
        for key, words in GROUPS.items()
        for name, entry in (results.params[key] or {}).items()
        if entry
    ]
    if results.with_role("site"):
        sentences.append("A further baseline knew only the mix of classes at each person's site.")
    return " ".join(sentences)


def _recipe(results: Results, entry: Mapping[str, Any]) -> str:
    words = RECIPES.get(entry["model"]) or describe_model(entry)
    words += " with a frozen backbone" * bool(entry.get("frozen"))
    facts = next((results["models"][n] for n, own in results.entries.items() if own is entry), None)
    if facts and facts["reads"] and (facts["voxels"] or not entry.get("features")):
        words += f" on {inputs_name(facts['reads'], 'voxels' if facts['voxels'] else 'regions')}"
        return words + _with_table(entry)
    return f"{words} on the inputs {listed(list(map(str, entry.get('features', ['age', 'sex']))))}"


def _with_table(entry: Mapping[str, Any]) -> str:
    skips = entry["model"] in ("trifuse", "densenet_concat") and entry.get("table_skip", True)
    features = listed(list(map(str, entry.get("features", ()))))
    return f", added to a logistic regression on {features}" if features and skips else ""


def _corrections(results: Results) -> str:
    sentences = []
    if harmonised := [f"“{n}”" for n, entry in results.entries.items() if entry.get("harmonise")]:
        sentences.append(
            f"The features of {listed(harmonised)} were harmonised across sites with ComBat "
            "[@combat][@neurocombat], keeping the effects of age and sex. People from a site that "
            "was new to a model were left as they were."
        )
    for name, entry in results.entries.items():
        if covariates := entry.get("adjust_for"):
            names = listed([covariates] if isinstance(covariates, str) else covariates)
            sentences.append(f"The features of “{name}” were adjusted for {names} by regression.")
    where = "Each correction was fitted on a fold's training people, without their classes."
    return " ".join([*sentences, where]) if sentences else ""


def _missing(results: Results) -> str:
    text = "The built-in models filled a missing value from their training people."
    if not (optional := list(results.cohort.get("with_scan", ()))):
        return text
    return (
        f"{text} People without a usable {' or '.join(map(title, optional))} were kept. A model "
        "that reads its features was fitted on those who have it and, unless it needed that scan, "
        "again on everyone without those features. Fusions shared the weight among the branches "
        "that could answer, and models were compared on the people that both scored."
    )


def _fusion(results: Results) -> str:
    if len(results.weights) < 2:
        return ""
    weights = listed([f"{weight:.3g} ({name})" for name, weight in results.weights.items()])
    soft = FusionSettings(**results.params["fusion"]).soft_decision
    text = f"The fixed fusion weighted the branches' probabilities by {weights}"
    if encoded := [name for name in soft.branches if name in results.weights]:
        text += (
            f", taking the decision of {listed(encoded)} as a probability of {soft.confidence:g}"
        )
    return (
        f"{text}. Further fusions were learned, as a weighted mean (superlearner) or by logistic "
        f"regression (meta). {optimism.unnested(results) or NESTED}"
    )


def _statistics(results: Results) -> str:
    settings = results["settings"]
    text = (
        f"The main metric was {metric_name(results.metric)}, pooled over people"
        + " and averaged over repeats" * (results["repeats"] > 1)
        + f", with 95% percentile intervals from {settings['replicates']:,} bootstrap samples of "
        "people."
    )
    if results.external and results["comparisons"]:
        text += " Models were compared on the same samples, with Holm's correction [@holm]."
    if results.has_folds and results["comparisons"]:
        spread = "per-fold differences" if results["even_folds"] else "a jackknife over folds"
        if results["even_folds"] and results.scores_differ_in_people:
            spread += " (or a jackknife, where the people that both scored left the folds uneven)"
        text += (
            f" Methods were compared by the corrected resampled t-test [@corrected_test] on "
            f"{spread}, never with a narrower interval than the bootstrap's. Tests were two-sided "
            "at 0.05, with Holm's correction [@holm]"
        )
        if "primary" in results["comparisons"]:
            text += f" for all but the primary comparison, {' against '.join(settings['primary'])}"
        text += "."
    return text


def _software(results: Results) -> str:
    # The versions include libraries that a stage can use, but did not in this study.
    scans, models = results.cohort.get("images"), {e["model"] for e in results.entries.values()}
    unused = {"antspyx", "deepbet"} - engine_libraries(results)
    unused |= set() if scans or models & {"torch", "tabular_mlp"} else {"torch"}
    names = (name for name in LIBRARIES if name in results.versions.keys() - unused)
    used = [f"{LIBRARIES[name]} {results.versions[name]}" for name in names]
    return f"The analysis used alzfuse {__version__}{f', with {listed(used)}' * bool(used)}."
