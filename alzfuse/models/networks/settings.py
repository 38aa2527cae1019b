"""How a network is trained."""

from typing import ClassVar, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from alzfuse.core.errors import InputError
from alzfuse.core.settings import Settings
from alzfuse.papers.selection import is_three_stages


class Augmentation(Settings):
    """The most by which a sample is turned, scaled and shifted, the last as a share of its size."""

    degrees: float = Field(7, ge=0, le=30)
    scale: float = Field(0.05, ge=0, le=0.5)
    shift: float = Field(0.02, ge=0, le=0.5)
    flip: bool = True


class TrainerSettings(Settings):
    """The optimiser's defaults are the fusion paper's (A.1.4). It has no warm-up or averaging."""

    epochs: int = Field(80, ge=1)
    least_epochs: int = Field(10, ge=1)
    patience: int = Field(15, ge=1)
    batch: int = Field(8, ge=2)
    accumulate: int = Field(2, ge=1)
    learning_rate: float = Field(2e-4, gt=0)
    backbone_learning_rate: float | None = Field(None, gt=0)
    frozen_epochs: int = Field(0, ge=0)
    weight_decay: float = Field(0.01, ge=0)
    clip: float = Field(1.0, gt=0)
    schedule: Literal["constant", "cosine"] = "constant"
    warmup_epochs: float = Field(2, ge=0)
    average_epochs: float = Field(4, ge=0)
    scans: Literal["all", "one"] = "all"
    half: Literal["float16", "bfloat16"] = "float16"
    augment: Augmentation | None = Augmentation()


class LossSettings(Settings):
    """`beta`, `gamma`, `smoothing` and `alpha` are the focal loss's; the defaults are Eq. 4's.

    `alpha` has a weight per class. By default it is Eq. 4's for three stages, and otherwise even.
    """

    name: Literal["focal", "weighted_ce", "ordinal"] = "focal"
    beta: float = Field(0.999, ge=0, lt=1)
    gamma: float = Field(1.5, ge=0)
    smoothing: float = Field(0.01, ge=0, lt=1)
    alpha: tuple[PositiveFloat, ...] | None = None
    stage_alpha: ClassVar[tuple[float, ...]] = (1.0, 1.2, 1.0)

    def check_target(self, class_count: int, ordered: bool) -> None:
        """Refuse settings that do not fit such classes."""
        if self.alpha and len(self.alpha) != class_count:
            raise InputError(
                f"loss.alpha has {len(self.alpha)} weights, and the target has {class_count} "
                "classes. Give one for each, or null"
            )
        if self.name == "ordinal" and not ordered:
            raise InputError("the ordinal loss needs ordered classes. Choose another loss")

    def for_target(self, class_count: int, ordered: bool) -> Self:
        """These settings, with `alpha` filled in."""
        usual = self.stage_alpha if is_three_stages(class_count, ordered) else (1.0,) * class_count
        return self.model_copy(update={"alpha": self.alpha or usual})

    @model_validator(mode="after")
    def _only_the_focal_loss_has_settings(self) -> Self:
        fields = type(self).model_fields
        given = dict(self) | {"alpha": None if self.alpha == self.stage_alpha else self.alpha}
        changed = [key for key in given if key != "name" and given[key] != fields[key].default]
        if changed and self.name != "focal":
            raise ValueError(f"{' and '.join(changed)} would have no effect on {self.name}")
        return self
