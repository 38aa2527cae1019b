"""A network as a model: the PET and MRI branches, and the benchmark's networks."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from alzfuse.core.epochs import expect_epochs
from alzfuse.evaluation.metrics import confusion
from alzfuse.models.contract import Dataset, Prediction, TrainingSet
from alzfuse.models.networks.checkpoints import SCORES
from alzfuse.models.networks.model import NetworkModel
from alzfuse.models.networks.settings import LossSettings
from alzfuse.models.tabular.scaling import SCALER_FILE, Scaler
from alzfuse.models.transform import InputTransform
from alzfuse.papers.selection import AD, CN, MCI, balanced_score, is_three_stages, need_three_stages

if TYPE_CHECKING:
    import torch

    from alzfuse.models.networks.model import Explained
    from alzfuse.models.networks.samples import Samples

THRESHOLDS = np.arange(0.2, 0.81, 0.05).round(2)


class Classifier(NetworkModel):
    """`members` networks, each from its own seed, are averaged."""

    loss: LossSettings = LossSettings()
    members: int = Field(1, ge=1, le=100)

    def check_target(self, class_count: int, ordered: bool) -> None:
        if self.select == "cost_sensitive":
            need_three_stages("select: cost_sensitive", class_count, ordered, "Set it to brier")
        self.loss.check_target(class_count, ordered)

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        from alzfuse.core.device import claim_device
        from alzfuse.models.networks.fitting import apply_network, fresh_network, save_network

        people, validation = training.people, training.is_validation
        Scaler.fit(people.values()[~validation]).save(folder / SCALER_FILE)
        histories, votes = [], []
        expect_epochs(self.members * self.training.epochs)
        with claim_device(self.uses_gpu) as device:
            samples = self._samples(people, folder, self.transforms(), device)
            for member in range(self.members):
                seed = training.seed + member
                network = fresh_network(self, people.class_count, samples, seed)
                histories.append(self.train_network(network, samples, replace(training, seed=seed)))
                votes.append(apply_network(network, samples, validation))
                save_network(_file(folder, member), network)
        if not is_three_stages(people.class_count, people.ordered):
            return {"histories": histories}
        thresholds = tuned_thresholds(training.labels[validation], np.mean(votes, axis=0))
        return {"histories": histories, "unused_thresholds": thresholds}

    def train_network(
        self, network: Any, samples: "Samples", training: TrainingSet
    ) -> dict[str, Any]:
        """Leave the network at its chosen checkpoint, and return its history."""
        from alzfuse.models.networks.losses import make_loss
        from alzfuse.models.networks.trainer import Trainer

        people, labels, validation = training.people, training.labels, training.is_validation
        loss = make_loss(self.loss.for_target(people.class_count, people.ordered))
        trainer = Trainer(network, samples, labels, ~validation, loss, self.training, training.seed)
        return asdict(trainer.run_selecting(validation, SCORES[self.select]))

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        from alzfuse.core.device import claim_device
        from alzfuse.models.networks.fitting import mean_probabilities

        files = [_file(folder, member) for member in range(self.members)]
        with claim_device(self.uses_gpu) as device:
            samples = self._samples(people, folder, self.transforms(), device)
            probabilities = mean_probabilities(files, self, people.class_count, samples)
        return Prediction.most_probable(probabilities)

    def explained(self, people: Dataset, folder: Path, device: "torch.device") -> "Explained":
        samples = self._samples(people, folder, self.transforms(), device)
        return self._first_member(folder, people, samples), samples

    def _samples(
        self,
        people: Dataset,
        folder: Path,
        transforms: list[InputTransform],
        device: "torch.device",
    ) -> "Samples":
        from alzfuse.models.networks.samples import Samples

        table = Scaler.load(folder / SCALER_FILE)(people.values())
        return Samples(people, transforms, table, device)

    def _first_member(self, folder: Path, people: Dataset, samples: "Samples") -> "torch.nn.Module":
        from alzfuse.models.networks.fitting import load_network

        return load_network(_file(folder, 0), self, people.class_count, samples)


def _file(folder: Path, member: int) -> Path:
    return folder / f"network{member}.safetensors"


def tuned_thresholds(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Tune the CN and AD thresholds (fusion paper 4.4). They are recorded, and never applied."""
    cn, ad = (axis.reshape(-1, 1) for axis in np.meshgrid(THRESHOLDS, THRESHOLDS))
    decisions = np.select([probabilities[:, AD] >= ad, probabilities[:, CN] >= cn], [AD, CN], MCI)
    scores = balanced_score(confusion(labels, decisions, 3))
    best = scores.argmax()
    return {"first_class": cn[best, 0], "last_class": ad[best, 0], "score": scores[best]}
