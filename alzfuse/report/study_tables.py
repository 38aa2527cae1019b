"""Tables of who was studied, and of what the models chose."""

from alzfuse.fusion.settings import SUPERLEARNER
from alzfuse.imaging.anatomy.names import MACRO
from alzfuse.report.results import Results
from alzfuse.report.table import ReportTable
from alzfuse.report.words import capital, heading, number, region_name

STAGE_INPUTS = {"pet": "PET", "plasma": "plasma", "average": "their average", "meta": "meta-model"}


def flow(results: Results) -> ReportTable:
    """Tabulate who was left out, and why."""
    rows, left = [], results.cohort.get("subjects_found", 0)
    for reason, step in results.cohort.get("excluded", {}).items():
        left -= step["subjects"]
        rows.append(
            {"Left out": capital(reason), "Visits": str(step["visits"])}
            | {"People": str(step["subjects"])}
            | {f"Of them {name}": str(people) for name, people in step["classes"].items()}
            | {"Remaining": str(left)}
        )
    return ReportTable(
        "flow",
        "Who was left out",
        "A person counts once, under the reason that excluded their last remaining visit.",
        rows,
    )


def superlearner_weights(results: Results) -> ReportTable:
    """Tabulate the weights that the superlearner chose in each fold."""
    rows = [
        {
            "Repeat": str(choice["repeat"]),
            "Fold": str(choice["fold"]),
            "Class": name,
            "Pull (λ)": f"{choice['lambda']:g}",
            **{
                branch: number(w)
                for branch, w in zip(results.with_role("branch"), row, strict=True)
            },
        }
        for choice in results["choices"].get(SUPERLEARNER, ())
        for name, row in zip(
            results["classes"] if choice["family"] == "classwise" else ["all"],
            choice["weights"],
            strict=True,
        )
    ]
    return ReportTable(
        "superlearner_weights",
        "The superlearner's weights in each fold",
        "The superlearner is a weighted mean of the branches. A fold has one row if it chose the "
        "same weights for all classes. A large λ pulls the weights to preset ones "
        "(stack.anchors), so closeness to those is then no finding.",
        rows,
    )


def stages(results: Results) -> ReportTable:
    """Tabulate the hierarchical model's scores by stage and source."""
    first, last = results["classes"][0], results["classes"][-1]
    questions = {1: f"Stage 1: {first} or not", 2: f"Stage 2: {last} or not"}
    metrics = ("accuracy", "balanced_accuracy", "f1", "recall", "auc")
    rows = [
        {"Model": model, "Stage": questions[each["stage"]], "Source": STAGE_INPUTS[each["source"]]}
        | {heading(metric): number(each[metric]) for metric in metrics}
        for model, found in results["stages"].items()
        for each in found
    ]
    return ReportTable(
        "stages",
        "The hierarchical model, stage by stage",
        "That model first tells the mildest class from the rest, and then the other two apart. "
        "Figures are means over folds, with the later stage as the positive class. Each source's "
        "threshold gives both sides the same weight.",
        rows,
    )


def regions(results: Results) -> ReportTable:
    """Tabulate in how many folds each region was selected."""
    rows = [
        {
            "Region": region_name(each["region"]) + " (macro)" * each["region"].startswith(MACRO),
            "Model": model,
            "Image": each["modality"].upper(),
            f"Folds of {each['of']}": str(each["folds"]),
        }
        for model, found in results["regions"].items()
        for each in found
        if each["folds"] > 1
    ]
    return ReportTable(
        "regions",
        "How often each region was selected",
        "A region counts in a fold if any of its features was kept. Those kept once are left out.",
        rows,
    )


def suvr(results: Results) -> ReportTable:
    """Tabulate the agreement of our meta-temporal SUVR with UC Berkeley's."""
    rows = []
    if found := results["suvr"]:
        low, high = map(number, found["limits"])
        row = {"People": str(found["people"]), "Pearson r": number(found["pearson"])}
        row |= {"Slope": number(found["slope"]), "Intercept": number(found["intercept"])}
        row |= {"Mean difference": number(found["bias"]), "Limits of agreement": f"[{low}, {high}]"}
        rows.append(row)
    regions = (
        "Both are in each person's own regions, and uncorrected for partial volume."
        if results.params.get("preprocess", {}).get("warp")
        else "Our regions come from an atlas and theirs from each person's own anatomy, so an "
        "offset is expected."
    )
    return ReportTable(
        "suvr",
        "Our meta-temporal SUVR against UC Berkeley's",
        f"The line gives ours from theirs, and differences are ours minus theirs. {regions} "
        "Figures are rounded to hide any one person.",
        rows,
    )
