"""Modules that several networks share."""

from torch import Tensor, nn


class ImageOnly(nn.Module):
    """Gives a network of images alone the trainer's signature."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, images: Tensor, table: Tensor) -> Tensor:
        return self.body(images)
