"""What a report is made from, and the words and number formats that all its parts share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from alzfuse.analysis.evaluation import Statistics, featured_model

MISSING = "–"
SYNTHETIC = "Synthetic cohort: no real person, and no evidence about any disease."
SYNTHETIC_MODEL = (
    "The model was trained on a synthetic cohort, so it says nothing of any real person."
)
ROLES = {
    "branch": "branch",
    "fusion": "fixed fusion",
    "learned": "learned fusion",
    "variant": "fusion variant",
    "baseline": "no-voxel baseline",
    "voxels": "voxel baseline",
    "benchmark": "benchmark",
    "outside": "model",
}
# The fusion paper's own models, in more words than their role.
KINDS = {
    "tab": "tabular branch",
    "mri": "MRI branch",
    "pet": "PET branch",
    "hier": "hierarchical branch",
    "superlearner": "learned convex fusion",
    "meta": "logistic meta-learner",
    "meta_mci": "meta-learner, reweighted",
}
METRICS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro-F1",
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


@dataclass(frozen=True)
class Results:
    """Outside a study there are only the statistics. `external` is an exported model's test."""

    statistics: Statistics
    cohort: Mapping[str, Any] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    uncertainty: Mapping[str, Any] = field(default_factory=dict)
    external: bool = False

    def __getitem__(self, key: str) -> Any:
        return self.statistics[key]

    @property
    def metric(self) -> str:
        return self["settings"]["metric"]

    @property
    def best(self) -> str:
        return self["ranking"][0]

    @property
    def leading(self) -> str:
        """The headline's model. An external validation is of the fusion, wherever that ranks."""
        return featured_model(self.statistics) if self.external else self.best

    @property
    def has_folds(self) -> bool:
        return self["folds"] > 1

    @property
    def runs(self) -> int:
        return self["runs"]

    @property
    def partial(self) -> str:
        """A warning, if the scans hold only part of the brain."""
        coverage = self.cohort.get("partial_brain_coverage")
        if not coverage:
            return ""
        return f"The scans cover only {coverage:.0%} of the brain: image models saw no more."

    def pooled(self, model: str, metric: str) -> float:
        return self["models"][model]["pooled"][metric]

    def role(self, model: str) -> str:
        return self["models"][model]["role"]

    def with_role(self, *roles: str) -> list[str]:
        return [model for model in self["models"] if self.role(model) in roles]

    def is_frozen(self, model: str) -> bool:
        """With a frozen backbone it is not the published model of that name."""
        groups = (self.params.get(group) or {} for group in ("branches", "baselines", "benchmark"))
        return any((group.get(model) or {}).get("frozen") for group in groups)

    def kind(self, model: str) -> str:
        role = self.role(model)
        words = KINDS[model] if role in ("branch", "learned") else ROLES[role]
        return words + ", frozen backbone" * self.is_frozen(model)

    def shortlist(self, most: int) -> list[str]:
        """For what cannot show all: the best, the fusion and the references, then by rank."""
        references = [family[0]["against"] for family in self["comparisons"].values()]
        wanted = [self.best, featured_model(self.statistics), *references, *self["ranking"]]
        kept = [model for model in dict.fromkeys(wanted) if model in self["ranking"]][:most]
        return [model for model in self["ranking"] if model in kept]


def metric_name(metric: str) -> str:
    """`f1_MCI` is "F1 MCI"."""
    family, _, name = metric.partition("_")
    return METRICS.get(metric) or f"{METRICS[family]} {name}"


def heading(metric: str) -> str:
    return capital(metric_name(metric))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float | None, digits: int = 3) -> str:
    return MISSING if value is None else f"{value:z.{digits}f}"


def count(value: float | None) -> str:
    """A count, which a mean over repeats can make fractional."""
    return number(value, 1).removesuffix(".0")


def score(metric: str, value: float | None) -> str:
    return count(value) if metric == "severe_errors" else number(value)


def interval(bounds: Sequence[float | None] | None) -> str:
    return MISSING if not bounds or None in bounds else f"[{', '.join(map(number, bounds))}]"


def spread(mean: float | None, sd: float | None, digits: int = 3) -> str:
    return number(mean, digits) + ("" if None in (mean, sd) else f" ± {number(sd, digits)}")


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
