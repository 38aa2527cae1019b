"""The `fusion` and `stack` sections of the params."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.settings import Settings, refuse_true
from alzfuse.evaluation.families import SUPERLEARNER
from alzfuse.papers.selection import Selection, is_three_stages, need_three_stages

# The fusions that compete on the leaderboard. The others are variants of these.
FUSION, META, META_MCI = "fusion", "meta", "meta_mci"
LEARNED = (SUPERLEARNER, META, META_MCI)
EQUAL, UNANCHORED = "equal", f"{SUPERLEARNER}_unanchored"
CalibrationMethod = Literal["platt", "isotonic"]
CALIBRATED: dict[str, CalibrationMethod] = {
    f"{META}_{each}": each for each in get_args(CalibrationMethod)
}

# The one branch whose weight is an exact share of the fusion.
EXACT_SHARE = "tab"
DEFAULT_WEIGHT = 0.15
OTHERS = "*"  # in an anchor, each branch that it does not name

Positive = Annotated[float, Field(gt=0, le=1e6)]
Penalty = Annotated[float, Field(ge=0, le=1e6)]
ClassWeights = Literal["balanced"] | tuple[Positive, ...]
AnchorName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


def equal_without(branch: str) -> str:
    """Name the equal-weight fusion that leaves this branch out."""
    return f"{EQUAL}_without_{branch}"


class SoftDecision(Settings):
    """These branches enter a fusion as their decision, with `confidence` on the decided class."""

    branches: tuple[str, ...] = ()
    confidence: float = Field(0.8, gt=0, le=1)

    def check_target(self, class_count: int) -> None:
        """Refuse a confidence at which the decided class would not be the most probable."""
        if self.confidence <= 1 / class_count:
            raise InputError(
                f"fusion.soft_decision.confidence: should be above 1/{class_count} with "
                f"{class_count} classes, got {self.confidence:g}"
            )


class FusionSettings(Settings):
    """Beside `w_tab`, it takes a key `w_<name>` for each branch."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[float, Field(ge=0), BeforeValidator(refuse_true)]]

    w_tab: float = Field(0.55, ge=0, le=1)
    soft_decision: SoftDecision = SoftDecision()

    @classmethod
    def knows(cls, key: str) -> bool:
        return key.startswith("w_") or super().knows(key)

    @property
    def weighted(self) -> list[str]:
        """The branches that were given a weight."""
        keys = sorted({*self.model_fields_set, *self.__pydantic_extra__})
        return [key.removeprefix("w_") for key in keys if key.startswith("w_")]

    def weights(self, branches: Sequence[str]) -> dict[str, float]:
        """Each of these branches' share. `w_tab` is exact, and the others split the rest."""
        if len(branches) < 2:
            return dict.fromkeys(branches, 1.0)
        others = {
            name: getattr(self, f"w_{name}", DEFAULT_WEIGHT)
            for name in branches
            if name != EXACT_SHARE
        }
        rest, total = 1 - self.w_tab * (EXACT_SHARE in branches), sum(others.values())
        if rest and not total:
            raise InputError(
                f"fusion: the weights of {', '.join(others)} are all zero, which leaves "
                f"{rest:g} to no branch. Raise one of them"
                + (", or set w_tab to 1" if EXACT_SHARE in branches else "")
            )
        shares = {name: rest * weight / (total or 1) for name, weight in others.items()}
        return {name: round(shares.get(name, self.w_tab), 12) for name in branches}


def anchor_weights(anchor: Mapping[str, float], branches: Sequence[str]) -> list[float]:
    """What the superlearner is pulled to, before it is rescaled to sum to one."""
    return [anchor.get(name, anchor.get(OTHERS, 0.25)) for name in branches]


class StackSettings(Settings):
    anchors: dict[AnchorName, dict[str, Positive]] = Field(
        default_factory=lambda: {
            "uniform": {OTHERS: 0.25},
            "mild": {EXACT_SHARE: 0.40, OTHERS: 0.20},
            "tabular": {EXACT_SHARE: 0.55, OTHERS: 0.15},
        }
    )
    primary_anchor: str = "tabular"
    lambdas: tuple[Penalty, ...] = Field((0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10), min_length=1)
    meta_c: tuple[Positive, ...] = Field((0.03, 0.1, 0.3, 1, 3, 10), min_length=1)
    class_weights: tuple[ClassWeights, ...] | None = Field(None, min_length=1)
    mci_class_weights: tuple[ClassWeights, ...] | None = Field(None, min_length=1)
    select: Selection | None = None

    def meta_weights(self, class_count: int, ordered: bool) -> dict[str, tuple[ClassWeights, ...]]:
        """The class weights that each meta-learner tries. Three stages get the paper's (A.6)."""
        if self.mci_class_weights:
            need_three_stages("stack.mci_class_weights", class_count, ordered, "Remove it")
        for weights in (*(self.class_weights or ()), *(self.mci_class_weights or ())):
            if weights != "balanced" and len(weights) != class_count:
                raise InputError(
                    f"stack: the class weights {list(weights)} should be one for each of the "
                    f"target's {class_count} classes"
                )
        if not is_three_stages(class_count, ordered):
            return {META: self.class_weights or ((1.0,) * class_count, "balanced")}
        return {
            META: self.class_weights or ((1, 1, 1), (1, 1.3, 1.3), "balanced"),
            META_MCI: self.mci_class_weights or ((1, 1.8, 1.3), (1, 2.4, 2)),
        }

    def superlearner(self, anchor: str) -> str:
        """Name the superlearner that is pulled to this anchor."""
        return SUPERLEARNER if anchor == self.primary_anchor else f"{SUPERLEARNER}_{anchor}"

    def models(self, branches: Sequence[str]) -> list[str]:
        """The names of all that `stack` makes of these branches."""
        learned = [*map(self.superlearner, self.anchors), UNANCHORED, META, META_MCI, *CALIBRATED]
        return [*learned, EQUAL, *map(equal_without, branches)]

    @model_validator(mode="after")
    def _names_an_anchor(self) -> "StackSettings":
        if self.primary_anchor not in self.anchors:
            hint = did_you_mean(self.primary_anchor, self.anchors)
            raise ValueError(f"primary_anchor {self.primary_anchor!r} is no anchor: {hint}")
        if "unanchored" in self.anchors:
            raise ValueError("anchors: the name 'unanchored' is taken by the fit with no anchor")
        return self
