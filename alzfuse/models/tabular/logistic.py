"""Logistic regression on named inputs."""

from pathlib import Path
from typing import Any

from pydantic import Field

from alzfuse.models.contract import Dataset, Model, Prediction, TrainingSet
from alzfuse.models.tabular.linear import Linear


class Logistic(Model):
    """Multinomial logistic regression. `c` is the inverse of the L2 penalty."""

    features: tuple[str, ...] = Field(min_length=1)
    c: float = Field(1.0, gt=0)
    balanced: bool = True

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        fitted = Linear.fit(training.people.values(), training.labels, self.c, self.balanced)
        fitted.save(folder / "linear.safetensors")
        return {}

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        fitted = Linear.load(folder / "linear.safetensors")
        return Prediction.most_probable(fitted.probabilities(people.values()))
