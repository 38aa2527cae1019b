"""The `fusion` and `stack` sections of the params."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import Field, model_validator

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.settings import Settings

# The fusions that compete on the leaderboard. The others are variants of these.
FUSION, SUPERLEARNER, META, META_MCI = "fusion", "superlearner", "meta", "meta_mci"
LEARNED = (SUPERLEARNER, META, META_MCI)
EQUAL, UNANCHORED = "equal", f"{SUPERLEARNER}_unanchored"
CalibrationMethod = Literal["platt", "isotonic"]
CALIBRATED: dict[str, CalibrationMethod] = {
    f"{META}_{each}": each for each in get_args(CalibrationMethod)
}

Branch = Literal["tab", "mri", "pet", "hier"]
Positive = Annotated[float, Field(gt=0, le=1e6)]
Penalty = Annotated[float, Field(ge=0, le=1e6)]
ClassWeights = Literal["balanced"] | tuple[Positive, Positive, Positive]
AnchorName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


def equal_without(branch: str) -> str:
    return f"{EQUAL}_without_{branch}"


class SoftDecision(Settings):
    """These branches enter a fusion as their decision, with `confidence` on the decided class."""

    branches: tuple[Branch, ...] = ("hier",)
    confidence: float = Field(0.8, gt=1 / 3, le=1)


class FusionSettings(Settings):
    w_tab: float = Field(0.55, ge=0, le=1)
    w_mri: float = Field(0.15, ge=0)
    w_pet: float = Field(0.15, ge=0)
    w_hier: float = Field(0.15, ge=0)
    soft_decision: SoftDecision = SoftDecision()

    def weights(self, branches: Sequence[str]) -> dict[str, float]:
        """`w_tab` is an exact share; the other branches that are on split the rest."""
        if len(branches) < 2:
            return dict.fromkeys(branches, 1.0)
        others = {name: getattr(self, f"w_{name}") for name in branches if name != "tab"}
        rest, total = 1 - self.w_tab * ("tab" in branches), sum(others.values())
        if rest and not total:
            raise InputError(
                f"fusion: the weights of {', '.join(others)} are all zero, which leaves "
                f"{rest:g} to no branch. Raise one of them"
                + (", or set w_tab to 1" if "tab" in branches else "")
            )
        shares = {name: rest * weight / (total or 1) for name, weight in others.items()}
        return {name: round(shares.get(name, self.w_tab), 12) for name in branches}


class Anchor(Settings):
    """Weights that the superlearner is pulled to, rescaled over the branches that are on."""

    tab: Positive = 0.25
    mri: Positive = 0.25
    pet: Positive = 0.25
    hier: Positive = 0.25

    def weight(self, model: str) -> float:
        """The audit stacks baselines too, and they weigh as the lightest branch."""
        return dict(self).get(model, min(dict(self).values()))


class StackSettings(Settings):
    anchors: dict[AnchorName, Anchor] = Field(
        default_factory=lambda: {
            "uniform": Anchor(),
            "mild": Anchor(tab=0.40, mri=0.20, pet=0.20, hier=0.20),
            "tabular": Anchor(tab=0.55, mri=0.15, pet=0.15, hier=0.15),
        }
    )
    primary_anchor: str = "tabular"
    lambdas: tuple[Penalty, ...] = Field((0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10), min_length=1)
    meta_c: tuple[Positive, ...] = Field((0.03, 0.1, 0.3, 1, 3, 10), min_length=1)
    class_weights: tuple[ClassWeights, ...] = Field(
        ((1, 1, 1), (1, 1.3, 1.3), "balanced"), min_length=1
    )
    mci_class_weights: tuple[ClassWeights, ...] = Field(((1, 1.8, 1.3), (1, 2.4, 2)), min_length=1)

    def superlearner(self, anchor: str) -> str:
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
