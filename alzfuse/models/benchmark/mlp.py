"""A perceptron on the table alone."""

from typing import TYPE_CHECKING

from pydantic import Field, PositiveInt

from alzfuse.models.benchmark.recipe import BenchmarkNetwork

if TYPE_CHECKING:
    from torch import nn


class TabularMlp(BenchmarkNetwork):
    features: tuple[str, ...] = Field(("age", "sex"), min_length=1)
    widths: tuple[PositiveInt, ...] = Field((64, 32), min_length=1)
    dropout: float = Field(0.2, ge=0, lt=1)

    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        from torch import nn

        from alzfuse.models.networks.parts import TableOnly, perceptron

        hidden = perceptron(table_width, self.widths, self.dropout)
        return TableOnly(*hidden, nn.Linear(self.widths[-1], classes))
