"""Modules that several networks share."""

from collections.abc import Sequence

from torch import Tensor, nn


class ImageOnly(nn.Module):
    """Gives a network of images alone the trainer's signature.

    `stages` names the submodules whose outputs are spatial maps, finest first, for Grad-CAM.
    """

    def __init__(self, body: nn.Module, stages: Sequence[str]) -> None:
        super().__init__()
        self.body = body
        self.stages = [f"body.{name}" for name in stages]

    def forward(self, images: Tensor, table: Tensor) -> Tensor:
        return self.body(images)


class TableOnly(nn.Sequential):
    """The same for a network of table rows alone."""

    def forward(self, images: Tensor, table: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(table)


def perceptron(inputs: int, widths: Sequence[int], dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in zip((inputs, *widths), widths, strict=False):
        layers += [nn.Linear(before, after), nn.GELU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


def transformer(width: int, heads: int, hidden: int, layers: int, dropout: float) -> nn.Sequential:
    """Pre-norm encoder layers on (n, tokens, width), each with its own start, then a last norm."""
    options = {"activation": "gelu", "batch_first": True, "norm_first": True}
    blocks = [
        nn.TransformerEncoderLayer(width, heads, hidden, dropout, **options)  # type: ignore[arg-type]
        for _ in range(layers)
    ]
    return nn.Sequential(*blocks, nn.LayerNorm(width))
