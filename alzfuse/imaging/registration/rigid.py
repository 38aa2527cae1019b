"""Our rigid registration of a PET to its T1 (fusion paper 3.4)."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import distance_transform_edt

from alzfuse.imaging.anatomy.tissue import GREY, WHITE, tissue_fractions
from alzfuse.imaging.registration.solver import GaussNewton, Target, affine_about, perturbed_starts
from alzfuse.imaging.resample import regrid
from alzfuse.imaging.volume import Volume, bounding_box

# Voxel size, blur added to the PET, and the side of a block in voxels, at each level.
LEVELS = ((6, 10, 9), (3, 3, 10))
POINTS_PER_BLOCK = 200
SCANNER_FWHM = 6.5
SKULL_MM = 9
HEAD_MM = 16
CAUCHY = 4.0


class TissueMaps:
    """Maps of the brain's tissues, the skull and the soft tissue, from a T1, to fit a PET to."""

    def __init__(self, head: Volume, brain: Volume) -> None:
        """Both on one 1 mm grid; `brain` is masked and bias-corrected."""
        box = bounding_box(brain.data > 0, margin=30)
        self.head, self.brain = regrid(head.cropped(box), 2), brain.cropped(box)
        fractions = tissue_fractions(self.brain.data)
        tissues = [regrid(self.brain.with_data(part), 2).data for part in fractions]
        outside = 1 - np.sum(tissues, axis=0)
        self.distance = self.head.with_data(distance_transform_edt(outside > 0.5, sampling=2))
        soft = np.clip(4 * self.head.data / np.median(self.head.data[outside < 0.5]) - 0.5, 0, 1)
        near = np.clip((SKULL_MM - self.distance.data) / 4 + 0.5, 0, 1)
        around = outside * soft, outside * near * soft, outside * near * (1 - soft)
        self.maps = [self.head.with_data(part) for part in (*tissues, *around)]
        self.parenchyma = self.head.with_data(tissues[GREY] + tissues[WHITE])
        self.centre = self.head.with_data(1 - outside).centre_of_mass()
        self.targets = {level: self._target(*level) for level in LEVELS}

    def _target(self, mm: float, added_fwhm: float, side: int) -> Target:
        """In blocks, since tau and off-target binding give a tissue its own level in each place."""
        maps = [regrid(each, mm, np.hypot(SCANNER_FWHM, added_fwhm)) for each in self.maps]
        return Target.in_cubes(
            maps, regrid(self.distance, mm).data < HEAD_MM, side, POINTS_PER_BLOCK
        )


def rigid_fits(pet: Volume, anatomy: TissueMaps) -> Iterator[np.ndarray]:
    """Yield matrices from PET to T1: from the likeliest start, then the best of many."""
    coarse, *finer = (_problem(pet, anatomy, level) for level in LEVELS)
    start = affine_about(anatomy.centre, np.eye(3), anatomy.centre - _brain_centre(pet))
    for starts in ([start], perturbed_starts(start, anatomy.centre)):
        fit = max((coarse.solve(each, 0.2) for each in starts), key=lambda fit: fit.explained)
        for problem in finer:
            fit = problem.solve(fit.matrix)
        yield fit.matrix


def mirror_gain(
    pet: Volume, anatomy: TissueMaps, to_t1: np.ndarray, t1_to_mni: np.ndarray
) -> float:
    """Divide the variance that a fit leaves unexplained by that which its mirror image leaves.

    Each block has its own levels, so the head's asymmetry decides and one-sided uptake does not.
    """
    midline = t1_to_mni[0] / np.linalg.norm(t1_to_mni[0, :3])
    reflection = np.eye(4) - 2 * np.outer(np.r_[midline[:3], 0], midline)
    problem = _problem(pet, anatomy, LEVELS[-1])
    fits = (problem.solve(start, 0.15) for start in (to_t1, reflection @ to_t1))
    # A single step scores both without the robust weights, which differ between them.
    own, mirrored = (1 - problem.solve(fit.matrix, np.inf).explained for fit in fits)
    return float(own / max(mirrored, 1e-6))


def _problem(pet: Volume, anatomy: TissueMaps, level: tuple[int, int, int]) -> GaussNewton:
    mm, fwhm, _ = level
    return GaussNewton(regrid(pet, mm, fwhm), anatomy.targets[level], True, CAUCHY)


def _brain_centre(pet: Volume) -> np.ndarray:
    """The centre of the head's top 140 mm, so that a neck in view does not drag it down."""
    coarse = regrid(pet, 6, 12)
    points = coarse.points(coarse.data > 0.3 * np.quantile(coarse.data, 0.99))
    return points[points[:, 2] > np.quantile(points[:, 2], 0.995) - 140].mean(0)
