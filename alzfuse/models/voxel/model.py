"""The voxel model: a ridge score of the stage, then an ordinal fit on it and any covariates."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from alzfuse.core.errors import InputError
from alzfuse.models.arrays import load_arrays, save_arrays
from alzfuse.models.contract import Dataset, Model, Prediction, TrainingSet
from alzfuse.models.tabular.linear import Linear
from alzfuse.models.tabular.scaling import SCALER_FILE, Scaler
from alzfuse.models.transform import InputTransform, Modality
from alzfuse.models.voxel.maps import MapTransform, brain, region_voxels
from alzfuse.models.voxel.ordinal import fit_ordinal, ordinal_probabilities
from alzfuse.models.voxel.ridge import evidence_shares, fit_ridge
from alzfuse.models.weights import balanced_samples

MIN_KNOWN = 0.9  # the share of training people who must have data in a voxel


class VoxelModel(Model):
    """A linear model of the stage, on smoothed maps of a scan.

    Each region and blur gets its own ridge fit, and they are averaged by their evidence. Without
    an order, each class gets a score against the rest, and a logistic regression joins them.

    `modulated` adds a map of grey matter that is warped to the template and keeps its volume.
    """

    modality: Modality = "t1"
    modulated: bool = False
    regions: dict[str, tuple[str, ...]] = Field(
        {"medial_temporal": ("macro_medial_temporal",), "whole_brain": ()}, min_length=1
    )
    fwhm: tuple[PositiveFloat, ...] = Field((4, 8), min_length=1)
    penalties: tuple[PositiveFloat, ...] = Field((0.1, 0.3, 1, 3, 10, 30), min_length=1)
    covariates: tuple[str, ...] = ()
    c: float = Field(1.0, gt=0)
    balanced: bool = True

    def columns(self, people: Dataset) -> list[str]:
        for patterns in self.regions.values():
            region_voxels(patterns)  # refuses a region that the atlas lacks, before any fit
        if self.modulated and (self.modality != "t1" or "mri.icv.volume_ml" not in people.table):
            raise InputError("modulated needs the modality t1, preprocess.warp and whole raw scans")
        return people.require(self.covariates)

    @property
    def maps(self) -> MapTransform:
        """What turns a scan into this model's maps."""
        return MapTransform(source=self.modality, fwhm=self.fwhm, modulated=self.modulated)

    def transforms(self) -> list[InputTransform]:
        return [self.maps]

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        """Fit and average the ridge regressions, then the ordinal model on their score."""
        (centred, mean, known), labels = self._centred_maps(training.people), training.labels
        balance = balanced_samples(labels) if self.balanced else np.ones(len(labels))
        by_class = _by_class(training.people)
        targets = np.eye(training.people.class_count)[:, labels] if by_class else [labels]
        weights, scores, records = zip(
            *(self._fit_score(centred, known, target) for target in targets), strict=True
        )
        inputs = np.column_stack([*scores, training.people.values()])
        arrays = {"mean": mean, "weights": np.array(weights) if by_class else weights[0]}
        if by_class:
            Linear.fit(inputs, labels, self.c, self.balanced).save(folder / "linear.safetensors")
        else:
            (scaler := Scaler.fit(inputs)).save(folder / SCALER_FILE)
            arrays["ordinal"] = fit_ordinal(scaler(inputs), labels, balance, self.c)
        save_arrays(folder / "voxels.safetensors", arrays)
        return {"ridges": [ridge for record in records for ridge in record]}

    def _fit_score(
        self, centred: np.ndarray, known: np.ndarray, target: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, list[dict[str, Any]]]:
        """The averaged ridges' weights, their leave-one-out scores, and a record of each."""
        fits = {}
        for (name, patterns), blur in product(self.regions.items(), range(len(self.fwhm))):
            used = np.zeros(known.shape, bool)
            used[blur] = (known[blur] >= MIN_KNOWN * len(target)) & region_voxels(patterns)
            if used.any():
                ridge = fit_ridge(
                    centred.reshape(len(target), -1), used.ravel(), target, self.penalties
                )
                fits[name, self.fwhm[blur]] = used, ridge
        if not fits:
            raise InputError(f"the scans cover none of the regions {', '.join(self.regions)}")
        shares = evidence_shares(np.array([fit.error for _, fit in fits.values()]), len(target))
        weights, scores, record = np.zeros(known.shape, np.float32), np.zeros(len(target)), []
        for share, ((region, fwhm), (used, fit)) in zip(shares, fits.items(), strict=True):
            weights[used] += share * fit.weights
            scores += share * fit.left_out
            record.append({"region": region, "fwhm": fwhm, "penalty": fit.penalty, "share": share})
        return weights, scores, record

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        """Score each person's maps, and turn the score into class probabilities."""
        fitted = load_arrays(folder / "voxels.safetensors")
        weights = fitted["weights"].reshape(-1, *fitted["mean"].shape)
        scores = [
            [np.nansum((maps - fitted["mean"]) * each, dtype=float) for each in weights]
            for maps in self._maps(people)
        ]
        inputs = np.c_[scores, people.values()]
        if _by_class(people):
            linear = Linear.load(folder / "linear.safetensors")
            return Prediction.most_probable(linear.probabilities(inputs))
        inputs = Scaler.load(folder / SCALER_FILE)(inputs)
        return Prediction.most_probable(ordinal_probabilities(fitted["ordinal"], inputs))

    def weight_maps(self, folder: Path) -> np.ndarray:
        """Return each voxel's weight for the last class against the first, as (maps, voxels)."""
        fitted = load_arrays(folder / "voxels.safetensors")
        if "ordinal" in fitted:
            slope = fitted["ordinal"][0] / Scaler.load(folder / SCALER_FILE).scale[0]
            return slope * fitted["weights"].sum(0)
        linear = Linear.load(folder / "linear.safetensors")
        slopes = (linear.weights[-1] - linear.weights[0])[:-1] / linear.scaler.scale
        return np.tensordot(slopes[: len(fitted["weights"])], fitted["weights"].sum(1), 1)

    def _maps(self, people: Dataset) -> Iterator[np.ndarray]:
        """The mean of each person's scans."""
        for files in people.inputs(self.maps):
            yield np.asarray(np.mean([np.load(file) for file in files], 0, np.float32))

    def _centred_maps(self, people: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Everyone's maps less their mean, that mean, and how many have each voxel. No copies."""
        shape = (len(self.fwhm), len(self.maps.names), brain().data.sum())
        maps = np.fromiter(self._maps(people), (np.float32, shape), len(people))
        known = sum((~np.isnan(each) for each in maps), np.zeros(shape, int))
        total = sum((np.nan_to_num(each) for each in maps), np.zeros(shape))
        mean = (total / np.maximum(known, 1)).astype(np.float32)
        for each in maps:
            np.nan_to_num(np.subtract(each, mean, out=each), copy=False)
        return maps, mean, known


def _by_class(people: Dataset) -> bool:
    return not people.ordered and people.class_count > 2
