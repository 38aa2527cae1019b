"""The benchmark paper's training recipe (section 5), as the defaults of all its networks."""

from typing import ClassVar, Literal

from pydantic import Field

from alzfuse.models.networks.checkpoints import Selection
from alzfuse.models.networks.classifier import Classifier
from alzfuse.models.networks.settings import Augmentation, LossSettings, TrainerSettings


class Unflipped(Augmentation):
    """A flip would mirror a sagittal slice front to back."""

    flip: bool = False


class BenchmarkTraining(TrainerSettings):
    epochs: int = Field(40, ge=1)
    least_epochs: int = Field(5, ge=1)
    patience: int = Field(10, ge=1)
    accumulate: int = Field(1, ge=1)
    learning_rate: float = Field(3e-4, gt=0)
    backbone_learning_rate: float | None = Field(3e-5, gt=0)
    weight_decay: float = Field(0.05, ge=0)
    schedule: Literal["constant", "cosine"] = "cosine"
    warmup_epochs: float = Field(0, ge=0)
    average_epochs: float = Field(0, ge=0)
    half: Literal["float16", "bfloat16"] = "bfloat16"
    augment: Unflipped | None = Unflipped()


class BenchmarkLoss(LossSettings):
    gamma: float = Field(2.0, ge=0)
    smoothing: float = Field(0.05, ge=0, lt=1)
    stage_alpha: ClassVar[tuple[float, ...]] = (1.0, 1.0, 1.0)


class BenchmarkNetwork(Classifier):
    training: BenchmarkTraining = BenchmarkTraining()
    loss: BenchmarkLoss = BenchmarkLoss()
    select: Selection = "macro_f1"
