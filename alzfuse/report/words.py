"""The words and number formats that the report and the pages of new people share."""

from collections.abc import Collection, Sequence

from alzfuse.evaluation.roles import IMAGES
from alzfuse.imaging.anatomy.names import MACRO
from alzfuse.uncertainty.patterns import SOURCES

MISSING = "–"
SYNTHETIC = "Synthetic cohort: no real person, and no evidence about any disease."
SYNTHETIC_MODEL = (
    "The model was trained on a synthetic cohort, so it says nothing of any real person."
)
ROLES = {
    "branch": "branch",
    "fusion": "fixed fusion",
    "learned": "learned fusion",
    "baseline": "baseline",
    "regions": "regional baseline",
    "voxels": "voxel baseline",
    "benchmark": "benchmark",
    "outside": "model",
}
# The learned fusions, in more words than their role.
KINDS = {
    "superlearner": "learned convex fusion",
    "meta": "logistic meta-learner",
    "meta_mci": "meta-learner, reweighted",
}
# The paper names these after a disease's marker, which says nothing of what is measured in them.
REGIONS = {"amyloid_composite": "neocortical composite", "tau_ad_signature": "AD signature"}
METRICS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro-F1",
    "macro_precision": "macro precision",
    "weighted_f1": "weighted F1",
    "auc": "AUC",
    "ap": "AP",
    "log_loss": "log-loss",
    "ece": "ECE",
    "kappa": "quadratic kappa",
    "severe_errors": "severe errors",
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
}


def metric_name(metric: str) -> str:
    """Spell out a metric's key, as `f1_MCI` into "F1 MCI"."""
    family, _, name = metric.partition("_")
    return METRICS.get(metric) or f"{METRICS[family]} {name}"


def heading(metric: str) -> str:
    """Spell out a metric's key as a column heading."""
    return capital(metric_name(metric))


def capital(text: str) -> str:
    """Capitalise the first letter, and leave the rest alone."""
    return text[:1].upper() + text[1:]


def number(value: float | None, digits: int = 3) -> str:
    """Format a number, or a dash for None."""
    return MISSING if value is None else f"{value:z.{digits}f}"


def count(value: float | None) -> str:
    """Format a count, which a mean over repeats can make fractional."""
    return number(value, 1).removesuffix(".0")


def score(metric: str, value: float | None) -> str:
    """Format a metric's value."""
    return count(value) if metric == "severe_errors" else number(value)


def interval(bounds: Sequence[float | None] | None) -> str:
    """Format an interval as `[low, high]`, or a dash if it is undefined."""
    return MISSING if not bounds or None in bounds else f"[{', '.join(map(number, bounds))}]"


def spread(mean: float | None, sd: float | None, digits: int = 3) -> str:
    """Format `mean ± SD`, or the mean alone if the SD is undefined."""
    return number(mean, digits) + ("" if None in (mean, sd) else f" ± {number(sd, digits)}")


def p_value(p: float | None) -> str:
    """Format a p-value, down to `<0.001`."""
    return "<0.001" if p is not None and p < 0.001 else number(p)


def listed(words: Sequence[str]) -> str:
    """Join words as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def region_name(region: str) -> str:
    """Spell out an atlas region's key."""
    name = region.removeprefix(MACRO)
    return capital(REGIONS.get(name, name).replace("_", " "))


def inputs_name(reads: Collection[str], of_scans: str = "") -> str:
    """Word what a model reads beside age and sex. `of_scans` is, for example, "voxels"."""
    scans = " and ".join(SOURCES[source] for source in IMAGES if source in reads)
    others = [
        title for source, title in SOURCES.items() if source in reads and source not in IMAGES
    ]
    return listed([f"{scans} {of_scans}".strip()] * bool(scans) + others) or "demographics"
