"""The voxel model: a ridge score of the stage, then an ordinal fit on it and any covariates."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from alzfuse.core.errors import InputError
from alzfuse.models.arrays import load_arrays, save_arrays
from alzfuse.models.contract import Dataset, Model, Prediction, TrainingSet
from alzfuse.models.tabular.scaling import Scaler
from alzfuse.models.transform import InputTransform, Modality
from alzfuse.models.voxel.maps import MapTransform, region_voxels
from alzfuse.models.voxel.ordinal import fit_ordinal, ordinal_probabilities
from alzfuse.models.voxel.ridge import evidence_shares, fit_ridge
from alzfuse.models.weights import balanced_samples

MIN_KNOWN = 0.9  # the share of training people who must have data in a voxel


class VoxelModel(Model):
    """A linear model of the stage, on smoothed maps of a scan.

    Each region and blur gets its own ridge fit, and they are averaged by their evidence.
    """

    modality: Modality = "t1"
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
        return people.require(self.covariates)

    def transforms(self) -> list[InputTransform]:
        return [MapTransform(source=self.modality, fwhm=self.fwhm)]

    def fit(self, training: TrainingSet, folder: Path) -> dict[str, Any]:
        """Fit and average the ridge regressions, then the ordinal model on their score."""
        maps, labels = self._maps(training.people), training.labels
        known = (~np.isnan(maps)).sum(0)
        mean = (np.nansum(maps, axis=0) / np.maximum(known, 1)).astype(np.float32)
        centred = np.nan_to_num(np.subtract(maps, mean, out=maps), copy=False)

        fits = {}
        for (name, patterns), blur in product(self.regions.items(), range(len(self.fwhm))):
            used = np.zeros(mean.shape, bool)
            used[blur] = (known[blur] >= MIN_KNOWN * len(maps)) & region_voxels(patterns)
            if used.any():
                fits[name, self.fwhm[blur]] = (
                    used,
                    fit_ridge(centred[:, used], labels, self.penalties),
                )
        if not fits:
            raise InputError(f"the scans cover none of the regions {', '.join(self.regions)}")
        shares = evidence_shares(np.array([fit.error for _, fit in fits.values()]), len(labels))
        weights, scores, record = np.zeros_like(mean), np.zeros(len(labels)), []
        for share, ((region, fwhm), (used, fit)) in zip(shares, fits.items(), strict=True):
            weights[used] += share * fit.weights
            scores += share * fit.left_out
            record.append({"region": region, "fwhm": fwhm, "penalty": fit.penalty, "share": share})

        inputs = np.c_[scores, training.people.values()]
        scaler = Scaler.fit(inputs)
        balance = balanced_samples(labels) if self.balanced else np.ones(len(labels))
        ordinal = fit_ordinal(scaler(inputs), labels, balance, self.c)
        scaler.save(folder / "scaler.safetensors")
        save_arrays(
            folder / "voxels.safetensors", {"mean": mean, "weights": weights, "ordinal": ordinal}
        )
        return {"ridges": record}

    def predict(self, people: Dataset, folder: Path) -> Prediction:
        """Score each person's maps, and turn the score into class probabilities."""
        fitted = load_arrays(folder / "voxels.safetensors")
        scores = [
            np.nansum((maps - fitted["mean"]) * fitted["weights"], dtype=float)
            for maps in self._maps(people)
        ]
        inputs = Scaler.load(folder / "scaler.safetensors")(np.c_[scores, people.values()])
        return Prediction.most_probable(ordinal_probabilities(fitted["ordinal"], inputs))

    def weight_maps(self, folder: Path) -> np.ndarray:
        """Return each voxel's weight toward a later stage, as (maps, kept voxels)."""
        fitted = load_arrays(folder / "voxels.safetensors")
        slope = fitted["ordinal"][0] / Scaler.load(folder / "scaler.safetensors").scale[0]
        return slope * fitted["weights"].sum(0)

    def _maps(self, people: Dataset) -> np.ndarray:
        """The mean of each person's scans."""
        by_person = people.inputs(self.transforms()[0])
        return np.array(
            [np.mean([np.load(f) for f in files], 0, np.float32) for files in by_person]
        )
