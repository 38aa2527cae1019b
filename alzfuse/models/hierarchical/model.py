"""The hierarchical branch: CN against the rest, then MCI against AD."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from alzfuse.core.cache import Task
from alzfuse.core.files import link, read_json, write_json
from alzfuse.models.contract import Dataset, Prediction, TrainingSet
from alzfuse.models.hierarchical import combine
from alzfuse.models.hierarchical.decision import decide, recompose, tune_thresholds
from alzfuse.models.hierarchical.networks import STAGES, StageNetworks, stage_targets
from alzfuse.models.tabular.linear import Linear
from alzfuse.papers.selection import need_three_stages

SCORES_FILE = "scores.json"


class Hierarchical(StageNetworks):
    """A two-stage classifier that joins PET networks and plasma in each stage.

    The meta-models and thresholds learn from the out-of-sample scores of the inner folds.
    """

    plasma: tuple[str, ...] = ("plasma.*",)
    plasma_c: float = Field(1.0, gt=0)
    meta_c: float = Field(0.1, gt=0)
    ad_gate: float = Field(0.45, ge=0, le=1)

    def check_target(self, class_count: int, ordered: bool) -> None:
        need_three_stages("the hierarchical model", class_count, ordered, "Switch it off with null")

    def columns(self, people: Dataset) -> list[str]:
        asked = "plasma" in self.model_fields_set
        return people.require(self.plasma) if asked else people.columns(self.plasma)

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        """Fit the networks, each stage's plasma model and meta-model, and the thresholds."""
        networks = training.people.cache.run(self._networks_task(training))
        for file in networks.glob("stage*/*"):
            link(file, folder / file.relative_to(networks))
        found, scored = read_json(networks / SCORES_FILE), self.scored(training)
        impaired, dementia = (
            self._fit_stage(stage, training, np.array(pet), folder / f"stage{stage}")
            for stage, pet in zip(STAGES, found["scores"], strict=True)
        )
        thresholds = tune_thresholds(training.labels[scored], impaired, dementia, self.ad_gate)
        write_json(folder / "thresholds.json", thresholds)
        stages = (stage_targets(stage, training.labels[scored]) for stage in STAGES)
        priors = [targets[eligible].mean() for eligible, targets in stages]
        return {"thresholds": thresholds, "meta_priors": priors, "histories": found["histories"]}

    def _networks_task(self, training: TrainingSet) -> Task:
        """Cached apart, and without the table, so that a change to plasma retrains no network."""
        keys = StageNetworks.model_fields.keys() - {"harmonise", "adjust_for"}
        networks = StageNetworks(**{key: getattr(self, key) for key in keys})
        people = replace(training.people, table=training.people.table[[]])
        return Task(_fit_networks, networks, replace(training, people=people))

    def _fit_stage(
        self, stage: int, training: TrainingSet, pet: np.ndarray, folder: Path
    ) -> np.ndarray:
        """Save the stage's plasma model and meta-model; return cross-fitted meta scores."""
        eligible, targets = stage_targets(stage, training.labels)
        markers, scored = training.people.values(), self.scored(training)

        def fit_plasma(chosen: np.ndarray) -> Linear:
            return combine.fit_plasma(markers[chosen], targets[chosen], self.plasma_c)

        plasma = np.zeros(len(targets))
        for fold in np.unique(training.inner[scored]):
            held = training.inner == fold
            plasma[held] = combine.plasma_score(fit_plasma(eligible & ~held), markers[held])
        fit_plasma(eligible).save(folder / "plasma.safetensors")

        features = combine.meta_features(pet, plasma, markers)[scored]
        targets, eligible = targets[scored], eligible[scored]
        meta = combine.fit_binary(
            features[eligible], targets[eligible], self.meta_c, balanced=False
        )
        meta.save(folder / "meta.safetensors")
        return combine.cross_fitted(features, targets, eligible, self.meta_c, training.seed + stage)

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        """Score both stages, and decide by the tuned thresholds."""
        markers = people.values()
        scores = dict(super().predict(people, folder).scores)
        for name in (f"stage{stage}" for stage in STAGES):
            pet = scores[f"{name}_pet"]
            plasma = combine.plasma_score(
                Linear.load(folder / name / "plasma.safetensors"), markers
            )
            meta = Linear.load(folder / name / "meta.safetensors")
            features = combine.meta_features(pet, plasma, markers)
            scores |= {
                f"{name}_plasma": plasma,
                f"{name}_average": (pet + plasma) / 2,
                f"{name}_meta": meta.probabilities(features)[:, 1],
            }
        impaired, dementia = scores["stage1_meta"], scores["stage2_meta"]
        first, second = read_json(folder / "thresholds.json")
        decisions = decide(impaired, dementia, first, second, self.ad_gate)
        return Prediction(recompose(impaired, dementia), decisions, scores)


def _fit_networks(folder: Path, networks: StageNetworks, training: TrainingSet) -> None:
    write_json(folder / SCORES_FILE, networks.fit(training, folder))
