"""Scores a PET-to-T1 matrix by mutual information, which assumes less than our fit does."""

import numpy as np

from alzfuse.imaging.registration.rigid import Anatomy
from alzfuse.imaging.registration.solver import spread_out
from alzfuse.imaging.resample import regrid, sample
from alzfuse.imaging.volume import Volume

PROBE_MM = 6
REACH_MM = 25  # from the brain, to take in the head's outline
BACKGROUND_FWHM = 30


def _detail(image: Volume, fwhm: float) -> Volume:
    """Less its slow changes, which patchy uptake would otherwise pass off as information."""
    fine, slow = (regrid(image, 3, each) for each in (fwhm, BACKGROUND_FWHM))
    return fine.with_data((fine.data - slow.data) * (fine.data != 0))


class MutualInformation:
    def __init__(self, pet: Volume, anatomy: Anatomy) -> None:
        distance = regrid(anatomy.distance, 3)
        chosen = spread_out(distance.data < REACH_MM, 30_000)
        self.points = distance.points(chosen)
        # Some tracers show mostly the head, and others mostly the brain.
        self.t1 = [_detail(each, 6).data[chosen] for each in (anatomy.head, anatomy.parenchyma)]
        self.pet = _detail(pet, 4)

    def information(self, matrix: np.ndarray) -> float:
        return self._at_shifts(matrix, np.zeros((1, 3)))[0]

    def correlation(self, matrix: np.ndarray) -> float:
        """With the T1, scalp and all. Only an MRI of the same head comes near one."""
        values = sample(self.pet.moved(matrix), self.points)
        seen = values != 0
        if seen.mean() < 0.1:
            return 0.0
        return float(np.corrcoef(values[seen], self.t1[0][seen])[0, 1])

    def peak(self, matrix: np.ndarray) -> float:
        """The share of the information lost by the least harmful shift; negative if one gains."""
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
    """In nats, over bins of equal count, so that no intensity scale matters."""
    ranks = [np.searchsorted(np.quantile(v, np.arange(1, bins) / bins), v) for v in (first, second)]
    joint = np.bincount(ranks[0] * bins + ranks[1], minlength=bins**2).reshape(bins, bins)
    joint = joint / joint.sum()
    apart = joint.sum(1, keepdims=True) * joint.sum(0)
    return float((joint[joint > 0] * np.log(joint[joint > 0] / apart[joint > 0])).sum())
