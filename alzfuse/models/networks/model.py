"""What every network model has: an input, a way to build it, and how to train it."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from alzfuse.models.contract import Dataset, Model
from alzfuse.models.networks.checkpoints import Selection
from alzfuse.models.networks.settings import TrainerSettings

if TYPE_CHECKING:
    import torch
    from torch import nn

    from alzfuse.models.networks.samples import Samples

    Explained = tuple[nn.Module, Samples]


class NetworkModel(Model):
    """A network's images are its `transforms`, joined along the channel axis.

    `select` names the score that chooses its checkpoint.
    """

    training: TrainerSettings = TrainerSettings()
    select: Selection = "brier"
    uses_gpu: ClassVar[bool] = True

    @abstractmethod
    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        """A module from images and table rows to logits. Pretrained parts go in `.backbone`.

        `pretrained` is false when a checkpoint is about to replace every weight.
        """

    @abstractmethod
    def explained(self, people: Dataset, folder: Path, device: "torch.device") -> "Explained":
        """The fitted network that Grad-CAM looks into, and its inputs."""
