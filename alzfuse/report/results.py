"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from alzfuse.cohort.folds import FoldSettings
from alzfuse.evaluation.outputs import Statistics, featured_model
from alzfuse.report.words import KINDS, ROLES, describe_target, inputs_name
from alzfuse.uncertainty.settings import has_operating_point


@dataclass(frozen=True)
class Results:
    """The statistics, and whatever else a study knows. `results[key]` reads the statistics.

    `external` marks the validation of an exported model, and `differences` are sentences on how
    that cohort differs from the model's study. `versions` are those of the libraries used.
    """

    statistics: Statistics
    cohort: Mapping[str, Any] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)
    uncertainty: Mapping[str, Any] = field(default_factory=dict)
    external: bool = False
    differences: Sequence[str] = ()
    versions: Mapping[str, str] = field(default_factory=dict)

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
    def question(self) -> str:
        """How the classes were made, unless they are the diagnoses."""
        return describe_target(self.cohort.get("target", {}), self["classes"])

    @property
    def has_stages(self) -> bool:
        """Whether some errors are worse than others: there is an order, and a class between."""
        return self["ordered"] and len(self["classes"]) > 2

    @property
    def focus(self) -> str:
        """The class that tables single out: the middle of three stages, or else the hardest."""
        classes = self["classes"]
        if has_operating_point(len(classes), self["ordered"]):
            return classes[1]
        return min(classes, key=lambda name: self.pooled(self.best, f"f1_{name}"))

    @property
    def scores_differ_in_people(self) -> bool:
        """Whether some model cannot score everyone."""
        return any(each["people"] < self["people"] for each in self["models"].values())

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

    @property
    def fold_settings(self) -> FoldSettings:
        return FoldSettings(**self.params.get("folds", {}))

    @property
    def balanced_by(self) -> list[str]:
        """What the folds were stratified by, beside the class."""
        folds = self.fold_settings
        return [name.replace("_", " ") for name in folds.balance if not folds.by_site]

    def pooled(self, model: str, metric: str) -> float:
        return self["models"][model]["pooled"][metric]

    def role(self, model: str) -> str:
        return self["models"][model]["role"]

    def with_role(self, *roles: str) -> list[str]:
        return [model for model in self["models"] if self.role(model) in roles]

    @cached_property
    def entries(self) -> dict[str, Mapping[str, Any]]:
        """The params of each model that has some, by its name in the results."""
        found: dict[str, Mapping[str, Any]] = {}
        for group in ("branches", "baselines", "benchmark"):
            for name, entry in (self.params.get(group) or {}).items():
                # A name that an earlier group has taken is `<group>.<name>` in the results.
                own = next(filter(self["models"].get, (f"{group}.{name}", name)), None)
                if entry and own:
                    found[own] = entry
        return found

    def is_frozen(self, model: str) -> bool:
        """Whether its backbone is frozen, which makes it another model than the paper's."""
        return bool(self.entries.get(model, {}).get("frozen"))

    def kind(self, model: str) -> str:
        """Word what a model is. A branch or baseline is described by what it reads."""
        role, facts = self.role(model), self["models"][model]
        words = KINDS[model] if role == "learned" else ROLES[role]
        if role not in ("benchmark", "ablation") and facts["reads"] is not None:
            inputs = inputs_name(facts["reads"], "voxels" if facts["voxels"] else "regions")
            words = f"{'branch' if role == 'branch' else 'baseline'} on {inputs}"
        return words + ", frozen backbone" * self.is_frozen(model)

    def role_name(self, role: str) -> str:
        """Word a role. Only in a study is a baseline known to read nothing but a table."""
        return "table baseline" if role == "baseline" and self.params else ROLES[role]

    def shortlist(self, most: int) -> list[str]:
        """Pick `most` models to show: the best, the fusion and the references, then by rank."""
        references = [family[0]["against"] for family in self["comparisons"].values()]
        wanted = [
            self.leading,
            self.best,
            featured_model(self.statistics),
            *references,
            *self["ranking"],
        ]
        kept = [model for model in dict.fromkeys(wanted) if model in self["ranking"]][:most]
        return [model for model in self["ranking"] if model in kept]
