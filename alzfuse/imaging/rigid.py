"""Our rigid registration of a PET to its T1 (fusion paper 3.4), and of PET frames to each other."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt

from alzfuse.imaging.resample import regrid, resample, sample
from alzfuse.imaging.solver import Problem, Target, about, displacement, other_starts, spread_out
from alzfuse.imaging.tissue import tissue_fractions
from alzfuse.imaging.volume import Volume, bounding_box

# Voxel size, blur added to the PET, and number of points at each level.
LEVELS = ((6, 12, 6_000), (3, 4, 45_000))
SCANNER_FWHM = (5, 9)  # a mixture of the two stands for any resolution between them
SHELLS_MM = (0, 4, 8, 12)
CAUCHY = 4.0
PATCHES_PER_AXIS = 4
PROBE_MM = 6


class Anatomy:
    """What a T1 says of its PET: maps of the tissues, and of the layers around the brain."""

    def __init__(self, head: Volume, brain: Volume) -> None:
        """Both on one 1 mm grid; `brain` is masked and bias-corrected."""
        box = bounding_box(brain.data > 0, margin=24)
        self.head, brain = regrid(head.cropped(box), 2), brain.cropped(box)
        self.brain = brain
        tissues = [regrid(brain.holding(part), 2).data for part in tissue_fractions(brain.data)]
        outside = 1 - np.sum(tissues, axis=0)
        self.distance = self.head.holding(distance_transform_edt(outside > 0.5, sampling=2))
        brightness = np.clip(self.head.data / np.median(self.head.data[outside < 0.5]), 0, 1)
        shells = [outside * np.clip(1 - abs(self.distance.data - mm) / 4, 0, 1) for mm in SHELLS_MM]
        beyond = [outside * brightness, outside * np.clip(4 * brightness, 0, 1)]
        self.maps = [self.head.holding(part) for part in (*tissues, *shells, *beyond)]
        self.centre = self.head.holding(1 - outside).centre_of_mass()

    def points(self, mm: float, within_mm: float, most: int) -> tuple[Volume, np.ndarray]:
        grid = regrid(self.distance, mm)
        return grid, spread_out(grid.data < within_mm, most)

    def target(self, mm: float, added_fwhm: float, most: int, patchy: bool) -> Target:
        grid, chosen = self.points(mm, 8 if patchy else 20, most)
        points = grid.points(chosen)
        blurs = [np.hypot(fwhm, added_fwhm) for fwhm in SCANNER_FWHM]
        maps = np.stack([regrid(m, mm, f).data[chosen] for f in blurs for m in self.maps], 1)
        if patchy:
            # Tau is patchy, so grey matter may have its own level in each part of the brain.
            maps = np.c_[maps, maps[:, [1]] * _patches(points)]
        return Target(points, maps)


def _patches(points: np.ndarray) -> np.ndarray:
    """(n, patches) overlapping tents that sum to one."""
    position = (points - points.min(0)) / np.ptp(points, axis=0) * (PATCHES_PER_AXIS - 1)
    tents = np.clip(1 - np.abs(position[..., None] - np.arange(PATCHES_PER_AXIS)), 0, 1)
    x, y, z = tents.astype(np.float32).transpose(1, 0, 2)
    return np.einsum("ni,nj,nk->nijk", x, y, z).reshape(len(points), -1)


def rigid_fits(pet: Volume, anatomy: Anatomy) -> Iterator[np.ndarray]:
    """Matrices from PET to T1: from the likeliest start, then the best of many."""
    coarse, fine = (
        Problem(regrid(pet, mm, fwhm), anatomy.target(mm, fwhm, most, patchy), True, CAUCHY)
        for (mm, fwhm, most), patchy in zip(LEVELS, (False, True), strict=True)
    )
    start = about(anatomy.centre, np.eye(3), anatomy.centre - _brain_centre(pet))
    for starts in ([start], other_starts(start, anatomy.centre)):
        fits = [coarse.solve(each, tolerance_mm=0.2) for each in starts]
        yield fine.solve(max(fits, key=lambda fit: fit.explained).matrix).matrix


def _brain_centre(pet: Volume) -> np.ndarray:
    """The centre of the head's top 140 mm, so that a neck in view does not drag it down."""
    coarse = regrid(pet, 6, 12)
    points = coarse.points(coarse.data > 0.3 * np.quantile(coarse.data, 0.99))
    return points[points[:, 2] > np.quantile(points[:, 2], 0.995) - 140].mean(0)


def average_frames(
    frames: Sequence[Volume], seconds: Sequence[float] | None
) -> tuple[Volume, float]:
    """The duration-weighted mean of the realigned frames, and the largest motion in mm."""
    if len(frames) == 1:
        return frames[0], 0.0
    weights = np.array(seconds or [1.0] * len(frames))
    # The longest frame is the least noisy; of equals, the middle one has moved least.
    anchor = frames[np.argmax(weights - 1e-9 * abs(np.arange(len(frames)) - len(frames) / 2))]
    level = regrid(anchor, 4, 8)
    chosen = spread_out(level.data > 0.15 * np.quantile(level.data, 0.99), 15_000)
    target = Target(level.points(chosen), level.data[chosen][:, None])
    total, seen, motion = np.zeros_like(anchor.data), np.zeros_like(anchor.data), 0.0
    for frame, weight in zip(frames, weights.tolist(), strict=True):
        if frame is not anchor:
            matrix = (
                Problem(regrid(frame, 4, 8), target, True, np.inf).solve(np.eye(4), 0.05).matrix
            )
            motion = max(motion, displacement(matrix, np.eye(4), target.points))
            frame = resample(frame.moved(matrix), anchor)
        total += weight * frame.data
        seen += weight * (frame.data != 0)
    return anchor.holding(total / np.maximum(seen, weights.min()).astype(np.float32)), motion


class Agreement:
    """Scores a PET-to-T1 matrix by mutual information, which assumes less than the fit did."""

    def __init__(self, pet: Volume, anatomy: Anatomy) -> None:
        grid, chosen = anatomy.points(3, within_mm=12, most=30_000)
        self.points = grid.points(chosen)
        self.t1 = regrid(anatomy.head, 3, 5).data[chosen]
        self.pet = regrid(pet, 3, 4)

    def information(self, matrix: np.ndarray) -> float:
        return self._at_shifts(matrix, np.zeros((1, 3)))[0]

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
        return [mutual_information(values[seen], self.t1[seen]) for values in samples]


def mutual_information(first: np.ndarray, second: np.ndarray, bins: int = 16) -> float:
    """In nats, over bins of equal count, so that no intensity scale matters."""
    ranks = [np.searchsorted(np.quantile(v, np.arange(1, bins) / bins), v) for v in (first, second)]
    joint = np.bincount(ranks[0] * bins + ranks[1], minlength=bins**2).reshape(bins, bins)
    joint = joint / joint.sum()
    apart = joint.sum(1, keepdims=True) * joint.sum(0)
    return float((joint[joint > 0] * np.log(joint[joint > 0] / apart[joint > 0])).sum())
