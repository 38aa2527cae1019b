"""The hierarchical branch's PET networks: for each stage, one per inner fold (A.4.1)."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from alzfuse.core.epochs import expect_epochs
from alzfuse.models.contract import Dataset, Prediction, TrainingSet
from alzfuse.models.hierarchical.decision import recompose
from alzfuse.models.networks.checkpoints import SCORES
from alzfuse.models.networks.densenet3d import DenseNet

if TYPE_CHECKING:
    import torch

    from alzfuse.models.networks.model import Explained
    from alzfuse.models.networks.samples import Samples

STAGES = (1, 2)


def stage_targets(stage: int, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return who trains a stage, and everyone's binary target. Stage 2 omits CN."""
    return labels >= stage - 1, (labels >= stage).astype(int)


class StageNetworks(DenseNet):
    """The PET networks of both stages.

    Each scores the inner fold that it left out, and a new person gets their mean.

    `scored_folds` limits them to the first few inner folds, which is cheaper and less steady.
    """

    scored_folds: int | None = Field(None, ge=1)

    def scored(self, training: TrainingSet) -> np.ndarray:
        """Mark the training people who get an out-of-sample score."""
        return training.inner < (self.scored_folds or np.inf)

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        """Train the networks. Return each stage's history, and its training people's scores."""
        from alzfuse.core.device import claim_device

        folds = len(set(training.inner[self.scored(training)]))
        expect_epochs(len(STAGES) * folds * self.training.epochs)
        with claim_device() as device:
            samples = self._samples(training.people, device)
            stages = [self._fit_networks(stage, training, samples, folder) for stage in STAGES]
        histories, scores = zip(*stages, strict=True)
        return {"histories": histories, "scores": scores}

    def _fit_networks(
        self, stage: int, training: TrainingSet, samples: "Samples", folder: Path
    ) -> tuple[dict[str, Any], list[float]]:
        from alzfuse.models.networks.fitting import apply_network, fresh_network, save_network
        from alzfuse.models.networks.losses import STAGE_1, STAGE_2
        from alzfuse.models.networks.trainer import History, Trainer

        eligible, targets = stage_targets(stage, training.labels)
        loss = STAGE_1 if stage == 1 else STAGE_2
        scores, history = np.zeros(len(targets)), History()
        for fold in np.unique(training.inner[self.scored(training)]).tolist():
            held, seed = training.inner == fold, training.seed + stage + len(STAGES) * fold
            network = fresh_network(self, 2, samples, seed)
            trainer = Trainer(
                network, samples, targets, eligible & ~held, loss, self.training, seed
            )
            # A checkpoint flatters the people who chose it, so only the first fold chooses.
            if history.best_epoch:
                trainer.run(history.best_epoch)
            else:
                history = trainer.run_selecting(eligible & held, SCORES[self.select])
            scores[held] = apply_network(network, samples, held)[:, 1]
            save_network(folder / f"stage{stage}/pet{fold}.safetensors", network)
        return asdict(history), scores.tolist()

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        """Average each stage's networks, and combine the stages into three classes."""
        from alzfuse.core.device import claim_device
        from alzfuse.models.networks.fitting import mean_probabilities

        scores = {}
        with claim_device() as device:
            samples = self._samples(people, device)
            for stage in STAGES:
                mean = mean_probabilities(_files(folder, stage), self, 2, samples)
                scores[f"stage{stage}_pet"] = mean[:, 1]
        probabilities = recompose(*scores.values())
        return Prediction(probabilities, probabilities.argmax(1), scores)

    def explained(self, people: Dataset, folder: Path, device: "torch.device") -> "Explained":
        """Return the first network of the first stage and its inputs, for Grad-CAM."""
        from alzfuse.models.networks.fitting import load_network

        samples = self._samples(people, device)
        return load_network(_files(folder, 1)[0], self, 2, samples), samples

    def _samples(self, people: Dataset, device: "torch.device") -> "Samples":
        from alzfuse.models.networks.samples import Samples

        return Samples(people, self.transforms(), np.zeros((len(people), 0)), device)


def _files(folder: Path, stage: int) -> list[Path]:
    return sorted(folder.glob(f"stage{stage}/pet*.safetensors"))
