"""TriFuse-AD's three parts (benchmark paper 4.2). Every slice model is a choice among them."""

import numpy as np
import torch
from torch import Tensor, nn

from alzfuse.models.networks.parts import perceptron, transformer


class SlicePlaneTransformer(nn.Module):
    """(n, planes * slices, width) tokens to the CLS token's (n, width) output."""

    def __init__(
        self, planes: int, slices: int, width: int, heads: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.plane_embedding = nn.Parameter(0.02 * torch.randn(planes, 1, width))
        self.slice_embedding = nn.Parameter(0.02 * torch.randn(1, slices, width))
        self.cls = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.encoder = transformer(width, heads, 4 * width, layers, dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        placed = tokens + (self.plane_embedding + self.slice_embedding).flatten(0, 1)
        return self.encoder(torch.cat([self.cls.expand(len(tokens), -1, -1), placed], 1))[:, 0]


class MeanPool(nn.LayerNorm):
    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens.mean(1))


class GatedFusion(nn.Module):
    """z = LayerNorm(z_mri + g * W_t z_tab), where g = sigmoid(W_g [z_mri; z_tab])."""

    def __init__(self, width: int, table_width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(width + table_width, width)
        self.project = nn.Linear(table_width, width)
        self.norm = nn.LayerNorm(width)
        self.width = width

    def forward(self, image: Tensor, table: Tensor) -> Tensor:
        gate = torch.sigmoid(self.gate(torch.cat([image, table], 1)))
        return self.norm(image + gate * self.project(table))


class Concatenation(nn.Module):
    def __init__(self, width: int, table_width: int) -> None:
        super().__init__()
        self.width = width + table_width

    def forward(self, image: Tensor, table: Tensor) -> Tensor:
        return torch.cat([image, table], 1)


class SliceNetwork(nn.Module):
    """(n, slices, height, width) images and (n, inputs) rows to logits.

    With `frozen` it keeps no backbone, and takes that backbone's (n, slices, features) output.
    """

    TABLE_WIDTHS = (64, 64)

    def __init__(
        self,
        backbone: nn.Module,
        frozen: bool,
        pool: nn.Module,
        width: int,
        inputs: int,
        gated: bool,
        dropout: float,
        classes: int,
    ) -> None:
        super().__init__()
        features: int = backbone.head_hidden_size  # type: ignore[assignment]
        self.stages = [f"backbone.{stage['module']}" for stage in backbone.feature_info]  # type: ignore[union-attr]
        self.backbone = None if frozen else backbone
        # What all brains share would swamp a frozen backbone's features, so they are standardised.
        standardise = nn.BatchNorm1d(features, affine=False) if frozen else nn.Identity()
        self.project = nn.Sequential(standardise, nn.Linear(features, width))
        self.pool = pool
        self.table = perceptron(inputs, self.TABLE_WIDTHS, dropout) if inputs else nn.Identity()
        joining = GatedFusion if gated and inputs else Concatenation
        self.join = joining(width, self.TABLE_WIDTHS[-1] if inputs else 0)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(self.join.width, classes))
        self.skip: nn.Linear | None = None

    def start_from(self, logistic: np.ndarray) -> None:
        """Answer as this (classes, inputs + 1) logistic regression does, intercept last."""
        assert self.skip is not None
        weights = torch.from_numpy(logistic)
        self.skip.load_state_dict({"weight": weights[:, :-1], "bias": weights[:, -1]})
        self.scale_head(0)

    def scale_head(self, gain: float) -> None:
        """Scale all that the network adds to the logistic regression."""
        for parameter in self.head.parameters():
            parameter.detach().mul_(gain)

    def forward(self, images: Tensor, table: Tensor) -> Tensor:
        slices = images.flatten(0, 1)
        embedded = slices if self.backbone is None else self.backbone(slices[:, None])
        tokens = self.project(embedded).unflatten(0, images.shape[:2])
        logits = self.head(self.join(self.pool(tokens), self.table(table)))
        return logits + self.skip(table) if self.skip else logits
