"""TriFuse-AD, its ablations and the four slice baselines: one class, with different defaults."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json, write_json
from alzfuse.models.benchmark.pretrained import weights_digest
from alzfuse.models.benchmark.recipe import BenchmarkNetwork, BenchmarkTraining
from alzfuse.models.benchmark.slice_transforms import EmbeddingTransform, Plane, SliceTransform
from alzfuse.models.contract import Dataset, Prediction, TrainingSet
from alzfuse.models.networks.checkpoints import brier_skills
from alzfuse.models.tabular.linear import Linear
from alzfuse.models.transform import InputTransform, Modality

if TYPE_CHECKING:
    import torch

    from alzfuse.models.networks.model import Explained
    from alzfuse.models.networks.samples import Samples

Backbone = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


def credible_share(improvements: np.ndarray) -> float:
    """James and Stein's shrinkage of a mean improvement: 0 within one standard error of none."""
    mean, variance = improvements.mean(), improvements.var() / max(len(improvements) - 1, 1)
    return float(max(1 - variance / mean**2, 0)) if mean > 0 else 0.0


class TriFuse(BenchmarkNetwork):
    """The ablations: A1 `planes: [axial]`, A2 `pooling: mean`, A3 `features: []`,
    A4 `join: concat`, A5 `loss: {name: weighted_ce}`.

    The paper's network overfits the image before it learns from the table. With `table_skip`, the
    logits are those of a logistic regression on the table, and the network learns what to add.
    That addition is then shrunk, by how surely it helps the validation people.
    """

    modality: Modality = "t1"
    backbone: Backbone = "convnext_tiny.fb_in1k"
    pretrained: bool = True
    frozen: bool = False
    planes: tuple[Plane, ...] = Field(("axial", "coronal", "sagittal"), min_length=1)
    slices: int = Field(9, ge=1, le=64)
    size: int = Field(224, ge=32, le=1024)
    width: PositiveInt = 256
    pooling: Literal["transformer", "mean"] = "transformer"
    heads: PositiveInt = 4
    layers: PositiveInt = 2
    features: tuple[str, ...] = ("age", "sex")
    join: Literal["gate", "concat"] = "gate"
    table_skip: bool = True
    dropout: float = Field(0.1, ge=0, lt=1)

    @model_validator(mode="before")
    @classmethod
    def _defaults_with_skip(cls, given: Any) -> Any:
        """With `table_skip` the network starts out fitted, so its first epoch may be its best."""
        if not isinstance(given, dict) or not isinstance(given.get("training", {}), dict):
            return given
        features = given.get("features", cls.model_fields["features"].default)
        if not (features and given.get("table_skip", True)):
            return given
        training = {"least_epochs": 1} | given.get("training", {})
        return {"select": "brier"} | given | {"training": training}

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width, {self.width}, should be a multiple of heads, {self.heads}")
        return self

    def transforms(self) -> list[InputTransform]:
        if self.frozen:
            return self._transforms(
                EmbeddingTransform, backbone=self.backbone, weights=self.weights_digest()
            )
        return self._transforms(SliceTransform)

    def weights_digest(self) -> str:
        return weights_digest(self.backbone) if self.pretrained else ""

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        write_json(folder / "backbone.json", self.weights_digest())
        return super().fit(training, folder)

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        if self.frozen and read_json(folder / "backbone.json") != self.weights_digest():
            raise InputError(
                f"this model was fitted on other weights of {self.backbone} than those at hand. "
                "Point ALZFUSE_WEIGHTS at the ones that it was fitted on"
            )
        return super().predict(people, folder)

    def _transforms(self, kind: type[SliceTransform], **more: Any) -> list[InputTransform]:
        """One for each plane, so that models with different planes share them."""
        sizes = {"count": self.slices, "size": self.size}
        return [kind(source=self.modality, plane=plane, **sizes, **more) for plane in self.planes]

    def build(self, classes: int, table_width: int, pretrained: bool) -> "torch.nn.Module":
        import torch

        from alzfuse.models.benchmark import slice_network as parts
        from alzfuse.models.benchmark.backbones import frozen_backbone, make_backbone

        if self.frozen:
            backbone = frozen_backbone(self.backbone, self.size, "")  # only for its sizes
        else:
            backbone = make_backbone(self.backbone, self.size, pretrained and self.pretrained)
        pool: torch.nn.Module = parts.MeanPool(self.width)
        if self.pooling == "transformer":
            tokens = len(self.planes), self.slices, self.width
            pool = parts.SlicePlaneTransformer(*tokens, self.heads, self.layers, self.dropout)
        gated = self.join == "gate"
        network = parts.SliceNetwork(
            backbone, self.frozen, pool, self.width, table_width, gated, self.dropout, classes
        )
        if self.table_skip and table_width:
            network.skip = torch.nn.Linear(table_width, classes).requires_grad_(False)
        return network

    def train_network(
        self, network: Any, samples: "Samples", training: TrainingSet
    ) -> dict[str, Any]:
        from alzfuse.models.networks.fitting import apply_network

        if network.skip is None:
            return super().train_network(network, samples, training)
        labels, validation = training.labels, training.is_validation
        table = samples.table.cpu().numpy()[samples.firsts]
        logistic = Linear.fit(table[~validation], labels[~validation], c=1, balanced=True)
        network.start_from(logistic.weights)
        history = super().train_network(network, samples, training)
        gain = credible_share(
            brier_skills(labels[validation], apply_network(network, samples, validation))
            - brier_skills(labels[validation], logistic.probabilities(table[validation]))
        )
        network.scale_head(gain)
        return history | {"network_gain": gain}

    def explained(self, people: Dataset, folder: Path, device: "torch.device") -> "Explained":
        from alzfuse.models.benchmark.backbones import frozen_backbone

        samples = self._samples(people, folder, self._transforms(SliceTransform), device)
        network = self._first_member(folder, people, samples)
        if self.frozen:
            network.backbone = frozen_backbone(self.backbone, self.size, self.weights_digest())
        return network.to(device), samples


class DenseNet121(TriFuse):
    backbone: Backbone = "densenet121.ra_in1k"
    planes: tuple[Plane, ...] = Field(("axial",), min_length=1)
    pooling: Literal["transformer", "mean"] = "mean"
    features: tuple[str, ...] = ()


class DenseNetConcat(DenseNet121):
    features: tuple[str, ...] = ("age", "sex")
    join: Literal["gate", "concat"] = "concat"


class ResNet50(DenseNet121):
    backbone: Backbone = "resnet50.a1_in1k"
    slices: int = Field(1, ge=1, le=64)
    # On an even side its strides stop short of the last pixels, which slights the right hemisphere.
    size: int = Field(225, ge=32, le=1024)


class TwoStageTraining(BenchmarkTraining):
    """The head alone at first, then the whole network."""

    frozen_epochs: int = Field(5, ge=0)
    least_epochs: int = Field(8, ge=1)
    backbone_learning_rate: float | None = Field(1e-5, gt=0)


class VisionTransformer(DenseNet121):
    backbone: Backbone = "vit_base_patch16_224.augreg2_in21k_ft_in1k"
    training: TwoStageTraining = TwoStageTraining()
