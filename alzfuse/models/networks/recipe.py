"""What every network model has: an input, a way to build it, and how to train it."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from alzfuse.models.contract import Model, View
from alzfuse.models.networks.settings import TrainerSettings

if TYPE_CHECKING:
    from torch import nn


class Recipe(Model):
    training: TrainerSettings = TrainerSettings()
    uses_gpu: ClassVar[bool] = True

    @abstractmethod
    def view(self) -> View | None: ...

    @abstractmethod
    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        """A module from images and table rows to logits. Pretrained parts go in `.backbone`.

        `pretrained` is false when a checkpoint is about to replace every weight.
        """

    def views(self) -> list[View]:
        return [view] if (view := self.view()) else []
