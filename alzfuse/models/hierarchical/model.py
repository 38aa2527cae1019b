"""The hierarchical branch: CN against the rest, then MCI against AD."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from alzfuse.core.files import read_json, write_json
from alzfuse.models.contract import People, Prediction, Training
from alzfuse.models.hierarchical import combine
from alzfuse.models.hierarchical.decision import decide, recompose, tune_thresholds
from alzfuse.models.networks.densenet3d import DenseNet
from alzfuse.models.tabular.linear import Linear
from alzfuse.scores.selection import balanced_score

if TYPE_CHECKING:
    import torch

    from alzfuse.models.networks.recipe import Explained
    from alzfuse.models.networks.samples import Samples

STAGES = (1, 2)


class Hierarchical(DenseNet):
    """The meta-models and thresholds learn from out-of-sample scores of the last `scored_folds`
    inner folds. Each costs a network per stage.
    """

    plasma: tuple[str, ...] = ("plasma.*",)
    plasma_c: float = Field(1.0, gt=0)
    meta_c: float = Field(0.1, gt=0)
    ad_gate: float = Field(0.45, ge=0, le=1)
    scored_folds: int = Field(1, ge=1)

    def columns(self, people: People) -> list[str]:
        asked = "plasma" in self.model_fields_set
        return people.require(self.plasma) if asked else people.columns(self.plasma)

    def fit(self, training: Training, folder: Path) -> dict[str, Any]:
        from alzfuse.core.device import claim_device

        with claim_device() as device:
            samples = self._samples(training.people, device)
            stages = [self._fit_stage(stage, training, samples, folder) for stage in STAGES]
        (impaired, dementia), epochs = zip(*stages, strict=True)
        labels = training.labels[self._scored(training)]
        thresholds = tune_thresholds(labels, impaired, dementia, self.ad_gate)
        write_json(folder / "thresholds.json", thresholds)
        return {"thresholds": thresholds, "refit_epochs": epochs}

    def _scored(self, training: Training) -> np.ndarray:
        return training.inner > training.inner.max() - self.scored_folds

    def _fit_stage(
        self, stage: int, training: Training, samples: "Samples", folder: Path
    ) -> tuple[np.ndarray, int]:
        """Save the stage's three models; return cross-fitted meta scores and the refit's epochs."""
        from alzfuse.models.networks.fitting import apply_network, fresh_network, save_network
        from alzfuse.models.networks.losses import STAGE_1, STAGE_2
        from alzfuse.models.networks.trainer import Trainer

        # Stage 1 learns from everyone; stage 2 from MCI and AD, though it scores everyone.
        eligible, targets = training.labels >= stage - 1, (training.labels >= stage).astype(int)
        markers, seed = training.people.values(), training.seed + stage
        loss = STAGE_1 if stage == 1 else STAGE_2

        def trainer(chosen: np.ndarray) -> Trainer:
            network = fresh_network(self, 2, samples, seed)
            return Trainer(network, samples, targets, chosen, loss, self.training, seed)

        validation, scored = training.is_validation, self._scored(training)
        history = trainer(eligible & ~validation).run_selecting(
            eligible & validation, balanced_score
        )
        epochs = history.best_epoch
        # The best checkpoint flatters the people who chose it, so others are scored, by networks
        # that run for the chosen epochs just as the refit does.
        pet, plasma = np.zeros((2, len(targets)))
        for fold in np.unique(training.inner[scored]):
            held = training.inner == fold
            inner = trainer(eligible & ~held)
            inner.run(epochs)
            pet[held] = apply_network(inner.network, samples, held)[:, 1]
            blood = combine.fit_plasma(markers[inner.chosen], targets[inner.chosen], self.plasma_c)
            plasma[held] = combine.plasma_score(blood, markers[held])

        refit = trainer(eligible)
        refit.run(epochs)
        save_network(folder / f"stage{stage}/pet.safetensors", refit.network)
        blood = combine.fit_plasma(markers[eligible], targets[eligible], self.plasma_c)
        blood.save(folder / f"stage{stage}/plasma.safetensors")

        features = combine.meta_features(pet, plasma, markers)[scored]
        targets, eligible = targets[scored], eligible[scored]
        meta = combine.fit_binary(
            features[eligible], targets[eligible], self.meta_c, balanced=False
        )
        meta.save(folder / f"stage{stage}/meta.safetensors")
        return combine.cross_fitted(features, targets, eligible, self.meta_c, seed), epochs

    def predict(self, people: People, folder: Path) -> Prediction:
        from alzfuse.core.device import claim_device
        from alzfuse.models.networks.fitting import apply_network, load_network

        markers = people.values()
        scores: dict[str, np.ndarray] = {}
        with claim_device() as device:
            samples = self._samples(people, device)
            for name in (f"stage{stage}" for stage in STAGES):
                network = load_network(folder / name / "pet.safetensors", self, 2, samples)
                pet = apply_network(network, samples)[:, 1]
                plasma = combine.plasma_score(
                    Linear.load(folder / name / "plasma.safetensors"), markers
                )
                meta = Linear.load(folder / name / "meta.safetensors")
                features = combine.meta_features(pet, plasma, markers)
                scores |= {
                    f"{name}_pet": pet,
                    f"{name}_plasma": plasma,
                    f"{name}_average": (pet + plasma) / 2,
                    f"{name}_meta": meta.probabilities(features)[:, 1],
                }
        impaired, dementia = scores["stage1_meta"], scores["stage2_meta"]
        first, second = read_json(folder / "thresholds.json")
        decisions = decide(impaired, dementia, first, second, self.ad_gate)
        return Prediction(recompose(impaired, dementia), decisions, scores)

    def explained(self, people: People, folder: Path, device: "torch.device") -> "Explained":
        """The first stage's network."""
        from alzfuse.models.networks.fitting import load_network

        samples = self._samples(people, device)
        return load_network(folder / "stage1/pet.safetensors", self, 2, samples), samples

    def _samples(self, people: People, device: "torch.device") -> "Samples":
        from alzfuse.models.networks.samples import Samples

        return Samples(people, self.views(), np.zeros((len(people), 0)), device)
