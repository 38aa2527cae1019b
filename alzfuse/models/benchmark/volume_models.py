"""The benchmark's four 3D networks, on the volume cropped to the brain."""

from typing import TYPE_CHECKING, Self

from pydantic import Field, PositiveInt, model_validator

from alzfuse.models.benchmark.recipe import BenchmarkNetwork
from alzfuse.models.networks.transforms import Shape, VolumeTransform
from alzfuse.models.transform import InputTransform, Modality

if TYPE_CHECKING:
    from torch import nn

Four = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]


class VolumeNetwork(BenchmarkNetwork):
    modality: Modality = "t1"
    shape: Shape = (96, 112, 112)

    def transforms(self) -> list[InputTransform]:
        return [VolumeTransform(source=self.modality, shape=self.shape, crop=True)]


class ResNet3d(VolumeNetwork):
    """Without `ceil_mode`, the strides of an even side start at its first voxel and stop short of
    its last, so the brain's right, front and top edges count for half as much as the others.
    """

    shape: Shape = (128, 128, 128)
    channels: Four = (64, 128, 256, 512)
    ceil_mode: bool = True

    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        from monai.networks.nets import ResNet

        from alzfuse.models.networks.parts import FoldedStem, ImageOnly

        sizes = [2, 2, 2, 2], list(self.channels)
        body = ResNet("basic", *sizes, n_input_channels=1, conv1_t_stride=2, num_classes=classes)
        body.conv1 = FoldedStem.like(body.conv1)
        body.maxpool.ceil_mode = self.ceil_mode
        return ImageOnly(body, ["layer1", "layer2", "layer3", "layer4"])


class Swin3d(VolumeNetwork):
    patch: tuple[PositiveInt, PositiveInt, PositiveInt] = (4, 4, 4)
    width: int = Field(96, ge=8, multiple_of=8)
    depths: Four = (2, 2, 6, 2)
    window: int = Field(7, ge=2)

    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        from alzfuse.models.networks.parts import ImageOnly

        return ImageOnly(self._swin(1, classes), [f"stages.{n}" for n in range(5)])

    def _swin(self, channels: int, classes: int) -> "nn.Module":
        from alzfuse.models.benchmark.swin import SwinClassifier

        return SwinClassifier(channels, self.patch, self.width, self.depths, self.window, classes)


class CnnVideoSwin(Swin3d):
    """The paper's "lite": half the width of Swin-T, and two blocks in every stage."""

    stem: int = Field(32, ge=4, multiple_of=4)
    patch: tuple[PositiveInt, PositiveInt, PositiveInt] = (2, 4, 4)
    width: int = Field(48, ge=8, multiple_of=8)
    depths: Four = (2, 2, 2, 2)

    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        from torch import nn

        from alzfuse.models.benchmark.swin import convolution_stem
        from alzfuse.models.networks.parts import ImageOnly

        body = nn.Sequential(convolution_stem(self.stem), self._swin(self.stem, classes))
        return ImageOnly(body, ["0", *(f"1.stages.{n}" for n in range(5))])


class Hcct(VolumeNetwork):
    channels: tuple[PositiveInt, ...] = Field((32, 64, 128, 256, 512), min_length=1)
    width: PositiveInt = 216
    heads: PositiveInt = 8
    layers: PositiveInt = 3
    dropout: float = Field(0.25, ge=0, lt=1)
    ceil_mode: bool = True

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        if self.width % self.heads or min(self.shape) < 2 ** len(self.channels):
            raise ValueError(
                "width should be a multiple of heads, and each side of shape at least "
                f"{2 ** len(self.channels)} for {len(self.channels)} blocks"
            )
        return self

    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        from alzfuse.models.benchmark.hcct import HybridCompactTransformer
        from alzfuse.models.networks.parts import ImageOnly

        sizes = self.shape, self.channels, self.width, self.heads, self.layers
        body = HybridCompactTransformer(*sizes, self.dropout, classes, self.ceil_mode)
        return ImageOnly(body, [f"blocks.{n}" for n in range(len(self.channels))])
