"""Scores a PET-to-T1 matrix by mutual information, which assumes less than our fit does."""

import numpy as np

from alzfuse.imaging.registration.rigid import TissueMaps
from alzfuse.imaging.registration.solver import subsample_mask
from alzfuse.imaging.resample import regrid, sample
from alzfuse.imaging.volume import Volume

PROBE_MM = 6
REACH_MM = 25  # from the brain, to take in the head's outline
BACKGROUND_FWHM = 30


def _high_pass(image: Volume, fwhm: float) -> Volume:
    """High-pass filter an image, since patchy uptake would otherwise pass for information."""
    fine, slow = (regrid(image, 3, each) for each in (fwhm, BACKGROUND_FWHM))
    return fine.with_data((fine.data - slow.data) * (fine.data != 0))


class MutualInformation:
    """Scores PET-to-T1 matrices, on high-pass filtered images at points in and near the brain."""

    def __init__(self, pet: Volume, anatomy: TissueMaps) -> None:
        distance = regrid(anatomy.distance, 3)
        chosen = subsample_mask(distance.data < REACH_MM, 30_000)
        self.points = distance.points(chosen)
        # Some tracers show mostly the head, and others mostly the brain.
        self.t1 = [_high_pass(each, 6).data[chosen] for each in (anatomy.head, anatomy.parenchyma)]
        self.pet = _high_pass(pet, 4)

    def information(self, matrix: np.ndarray) -> float:
        """Sum the PET's mutual information with the T1 and with its parenchyma, in nats."""
        return self._at_shifts(matrix, np.zeros((1, 3)))[0]

    def correlation(self, matrix: np.ndarray) -> float:
        """Correlate the PET with the T1, scalp and all. Only an MRI of that head nears one."""
        values = sample(self.pet.moved(matrix), self.points)
        seen = values != 0
        if seen.mean() < 0.1:
            return 0.0
        return float(np.corrcoef(values[seen], self.t1[0][seen])[0, 1])

    def peak(self, matrix: np.ndarray) -> float:
        """Return the share of information lost by the least harmful shift; negative for a gain."""
        shifts = np.r_[np.zeros((1, 3)), np.eye(3), -np.eye(3)] * PROBE_MM
        here, *shifted = self._at_shifts(matrix, shifts)
        return 1 - max(shifted) / here if here else -1.0

    def _at_shifts(self, matrix: np.ndarray, shifts: np.ndarray) -> list[float]:
        samples = np.stack(
            [sample(self.pet.moved(matrix), self.points + shift) for shift in shifts]
        )
        seen = (samples != 0).all(0)
        if seen.mean() < 0.1:
            return [0.0] * len(shifts)
        return [sum(mutual_information(pet[seen], t1[seen]) for t1 in self.t1) for pet in samples]


def mutual_information(first: np.ndarray, second: np.ndarray, bins: int = 16) -> float:
    """Estimate mutual information in nats, over bins of equal count so that no scale matters."""
    ranks = [np.searchsorted(np.quantile(v, np.arange(1, bins) / bins), v) for v in (first, second)]
    joint = np.bincount(ranks[0] * bins + ranks[1], minlength=bins**2).reshape(bins, bins)
    joint = joint / joint.sum()
    apart = joint.sum(1, keepdims=True) * joint.sum(0)
    return float((joint[joint > 0] * np.log(joint[joint > 0] / apart[joint > 0])).sum())
