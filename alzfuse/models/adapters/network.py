"""Any `torch.nn.Module` as a model, trained by the one trainer."""

import inspect
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from alzfuse.core.errors import InputError
from alzfuse.core.plugins import ImportPath, describe_exception, import_object
from alzfuse.models.adapters.options import Options
from alzfuse.models.networks.classifier import Classifier
from alzfuse.models.networks.settings import LossSettings
from alzfuse.models.networks.transforms import Shape, VolumeTransform
from alzfuse.models.transform import InputTransform, Modality

if TYPE_CHECKING:
    from torch import nn


class TorchNetwork(Classifier):
    """`network` is the import path of a module's class, or of a function that returns a module.

    It is called with `options`, and with `inputs` (the number of features) and `classes` if it has
    arguments of those names. The module gets (n, inputs) standardised features, (n, 1, *shape)
    volumes of `modality`, or the volumes and then the features. It returns (n, classes) logits.
    """

    network: ImportPath
    options: Options = {}  # noqa: RUF012
    features: tuple[str, ...] = ()
    modality: Modality | None = None
    shape: Shape = (91, 109, 91)
    loss: LossSettings = LossSettings(name="weighted_ce")

    @model_validator(mode="before")
    @classmethod
    def _defaults_without_images(cls, given: Any) -> Any:
        """At the pace that suits a DenseNet, a small network would end far from fitted."""
        if not isinstance(given, dict) or given.get("modality"):
            return given
        training = given.get("training", {})
        if not isinstance(training, dict):
            return given
        return given | {"training": {"learning_rate": 0.003, "accumulate": 1} | training}

    @model_validator(mode="after")
    def _has_an_input(self) -> Self:
        if not self.features and not self.modality:
            raise ValueError("the network reads nothing. Give it features, a modality, or both")
        return self

    @property
    def uses_gpu(self) -> bool:  # type: ignore[override]
        """A network of features alone is small, so it is nested and audited like any such model."""
        return self.modality is not None

    def transforms(self) -> list[InputTransform]:
        return [VolumeTransform(source=self.modality, shape=self.shape)] if self.modality else []

    def import_paths(self) -> list[str]:
        return [*super().import_paths(), self.network]

    def check(self) -> None:
        try:
            inspect.signature(import_object(self.network)).bind(**self._arguments(1, 1))
        except TypeError as error:
            raise InputError(f"{self.network} cannot be called with options: {error}") from None

    def build(self, classes: int, table_width: int, pretrained: bool) -> "nn.Module":
        import torch

        from alzfuse.models.networks.parts import OwnNetwork

        try:
            body = import_object(self.network)(**self._arguments(table_width, classes))
            network = OwnNetwork(body, bool(self.modality), bool(table_width))
            # This also gives lazy layers their sizes.
            with torch.no_grad():
                images = torch.zeros(2, 1, *self.shape) if self.modality else torch.zeros(2, 0)
                shape = tuple(network.eval()(images, torch.zeros(2, table_width)).shape)
        except Exception as error:
            raise InputError(f"{self.network} failed: {describe_exception(error)}") from error
        if shape != (2, classes):
            raise InputError(
                f"{self.network} should return a logit per class, of shape (2, {classes}) for a "
                f"batch of two, but returned {shape}"
            )
        return network

    def _arguments(self, inputs: int, classes: int) -> Options:
        names = inspect.signature(import_object(self.network)).parameters
        sizes = {"inputs": inputs, "classes": classes}
        return {name: size for name, size in sizes.items() if name in names} | self.options
