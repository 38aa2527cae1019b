"""A three-class network as a model: the PET and MRI branches, and the benchmark's networks."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from alzfuse.models.contract import People, Prediction, Training
from alzfuse.models.networks.recipe import Recipe
from alzfuse.models.networks.settings import LossSettings
from alzfuse.models.tabular.scaling import Scaler
from alzfuse.scores.metrics import CLASS_COUNT, confusion, macro_f1
from alzfuse.scores.selection import AD, CN, MCI, balanced_score, cost_sensitive_score

SCORES = {"cost_sensitive": cost_sensitive_score, "balanced": balanced_score, "macro_f1": macro_f1}
THRESHOLDS = np.arange(0.2, 0.81, 0.05).round(2)


class Classifier(Recipe):
    """`select` scores checkpoints. `members` networks, each from its own seed, are averaged."""

    loss: LossSettings = LossSettings()
    select: Literal["cost_sensitive", "balanced", "macro_f1"] = "cost_sensitive"
    members: int = Field(1, ge=1, le=100)

    def fit(self, training: Training, folder: Path) -> dict[str, Any]:
        from alzfuse.core.device import claim_device
        from alzfuse.models.networks.fitting import fresh_network, save_network
        from alzfuse.models.networks.losses import make_loss
        from alzfuse.models.networks.samples import Samples
        from alzfuse.models.networks.trainer import Trainer

        people, labels, validation = training.people, training.labels, training.is_validation
        scaler = Scaler.fit(people.values()[~validation])
        scaler.save(folder / "scaler.safetensors")
        loss, histories, votes = make_loss(self.loss), [], []
        with claim_device() as device:
            samples = Samples(people, self.view(), scaler(people.values()), device)
            for member in range(self.members):
                seed = training.seed + member
                network = fresh_network(self, CLASS_COUNT, samples, seed)
                trainer = Trainer(network, samples, labels, ~validation, loss, self.training, seed)
                histories.append(asdict(trainer.run_selecting(validation, SCORES[self.select])))
                votes.append(trainer.validate(validation))
                save_network(folder / f"network{member}.safetensors", network)
        thresholds = tuned_thresholds(labels[validation], np.mean(votes, axis=0))
        return {"histories": histories, "unused_thresholds": thresholds}

    def predict(self, people: People, folder: Path) -> Prediction:
        votes = self.votes(people, folder)
        probabilities = votes.mean(0)
        stages = {f"stage_member{n}": vote @ np.arange(CLASS_COUNT) for n, vote in enumerate(votes)}
        return Prediction(probabilities, probabilities.argmax(1), stages if len(votes) > 1 else {})

    def votes(self, people: People, folder: Path) -> np.ndarray:
        """(members, people, classes)."""
        from alzfuse.core.device import claim_device
        from alzfuse.models.networks.fitting import apply_network, load_network
        from alzfuse.models.networks.samples import Samples

        table = Scaler.load(folder / "scaler.safetensors")(people.values())
        with claim_device() as device:
            samples = Samples(people, self.view(), table, device)
            files = [folder / f"network{member}.safetensors" for member in range(self.members)]
            networks = (load_network(file, self, CLASS_COUNT, samples) for file in files)
            return np.array([apply_network(network, samples) for network in networks])


def tuned_thresholds(labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Section 4.4's CN and AD thresholds. They are only recorded: decisions stay argmax."""
    cn, ad = (axis.reshape(-1, 1) for axis in np.meshgrid(THRESHOLDS, THRESHOLDS))
    decisions = np.select([probabilities[:, AD] >= ad, probabilities[:, CN] >= cn], [AD, CN], MCI)
    scores = balanced_score(confusion(labels, decisions))
    best = scores.argmax()
    return {"first_class": cn[best, 0], "last_class": ad[best, 0], "score": scores[best]}
