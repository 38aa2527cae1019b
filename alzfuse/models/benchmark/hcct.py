"""3D HCCT, after Majee et al. 2024: a convolutional encoder whose channels are the tokens."""

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from alzfuse.models.networks.parts import transformer


class HybridCompactTransformer(nn.Module):
    """(n, 1, *shape) to logits."""

    def __init__(
        self,
        shape: Sequence[int],
        channels: Sequence[int],
        width: int,
        heads: int,
        layers: int,
        dropout: float,
        classes: int,
        ceil_mode: bool,
    ) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*map(partial(_block, ceil_mode), (1, *channels), channels))
        rounded = math.ceil if ceil_mode else math.floor
        cells = math.prod(rounded(side / 2 ** len(channels)) for side in shape)
        self.project = nn.Linear(cells, width)
        self.cls = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.positions = nn.Parameter(0.02 * torch.randn(1, channels[-1] + 1, width))
        self.encoder = transformer(width, heads, 3 * width, layers, dropout)
        self.attend = nn.Linear(width, 1)
        self.head = nn.Linear(2 * width, classes)

    def forward(self, volumes: Tensor) -> Tensor:
        tokens = self.project(self.blocks(volumes).flatten(2))
        tokens = torch.cat([self.cls.expand(len(tokens), -1, -1), tokens], 1) + self.positions
        cls, rest = self.encoder(tokens).tensor_split([1], dim=1)
        pooled = (self.attend(rest).softmax(1) * rest).sum(1)
        return self.head(torch.cat([cls[:, 0], pooled], 1))


def _block(ceil_mode: bool, inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm3d(outputs),
        nn.ReLU(inplace=True),
        nn.MaxPool3d(2, ceil_mode=ceil_mode),
    )
