"""MONAI's 3D DenseNet (fusion paper 4.3 and 4.4). The defaults are DenseNet-121 at 2 mm."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, PositiveInt, model_validator

from alzfuse.models.networks.classifier import Classifier
from alzfuse.models.networks.model import NetworkModel
from alzfuse.models.networks.transforms import Shape, VolumeTransform
from alzfuse.models.transform import InputTransform, Modality

if TYPE_CHECKING:
    from torch import nn


class DenseNet(NetworkModel):
    """Without `ceil_mode`, pooling an odd side drops its last row, and the brain in it."""

    modality: Modality = "pet"
    shape: Shape = (91, 109, 91)
    stem: PositiveInt = 64
    growth: PositiveInt = 32
    blocks: tuple[PositiveInt, ...] = Field((6, 12, 24, 16), min_length=1)
    dropout: float = Field(0.0, ge=0, lt=1)
    ceil_mode: bool = True

    @model_validator(mode="after")
    def _shape_survives_pooling(self) -> Self:
        if min(self.shape) < (least := 2 ** (len(self.blocks) + 1)):
            raise ValueError(f"{len(self.blocks)} blocks need a shape of at least {least} a side")
        return self

    def transforms(self) -> list[InputTransform]:
        return [VolumeTransform(source=self.modality, shape=self.shape)]

    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        from monai.networks import nets

        from alzfuse.models.networks.parts import FoldedStem, ImageOnly, swapped

        size = self.stem, self.growth, self.blocks
        body = nets.DenseNet(3, 1, classes, *size, dropout_prob=self.dropout)
        features: Any = body.features
        features.conv0 = FoldedStem.like(features.conv0)
        transitions = [f"transition{n}" for n in range(1, len(self.blocks))]
        # Pooling first gives the same result, and leaves the other layer an eighth of the voxels.
        body.features = swapped(features, "relu0", "pool0")
        for name in transitions:
            transition = features.get_submodule(name)
            transition.pool.ceil_mode = self.ceil_mode
            setattr(body.features, name, swapped(transition, "conv", "pool"))
        # What enters each block: a block's convolutions shift features off the place they describe.
        return ImageOnly(body, [f"features.{name}" for name in ("relu0", *transitions)])


class DenseNetClassifier(DenseNet, Classifier):
    pass
