"""Our 12-parameter registration of a brain to the template (fusion paper 3.3)."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from alzfuse.imaging.atlas import load_atlas
from alzfuse.imaging.resample import regrid, sample
from alzfuse.imaging.solver import Problem, Target, about, other_starts
from alzfuse.imaging.volume import Volume

# Voxel size, blur and number of points at each level.
LEVELS = ((6, 10, 6_000), (4, 5, 20_000), (2, 2, 60_000))
CAUCHY = 4.0


@cache
def _target(mm: float, fwhm: float, points: int) -> Target:
    template = load_atlas().template
    level = regrid(template, mm, fwhm)
    near_brain = regrid(template.holding(template.data > 0), mm, 10).data > 0.05
    return Target.scattered(level, near_brain, points)


def affine_fits(brain: Volume) -> Iterator[np.ndarray]:
    """Matrices from `brain`'s space to MNI152: from the likeliest start, then the best of many."""
    half = regrid(brain, 2)
    problems = [
        Problem(regrid(half, mm, fwhm), _target(mm, fwhm, points), rigid=False, cauchy=CAUCHY)
        for mm, fwhm, points in LEVELS
    ]
    mm, fwhm, points = LEVELS[0]
    posing = Problem(regrid(half, mm, fwhm), _target(mm, fwhm, points), rigid=True, cauchy=np.inf)
    centre = _template_centre()
    start = about(centre, np.eye(3), centre - half.centre_of_mass())
    for starts in ([start], other_starts(start, centre)):
        poses = [posing.solve(each, tolerance_mm=0.3).matrix for each in starts]
        coarse = [problems[0].solve(pose, tolerance_mm=0.2) for pose in poses]
        matrix = max(coarse, key=lambda fit: fit.explained).matrix
        for problem in problems[1:]:
            matrix = problem.solve(matrix, tolerance_mm=0.05).matrix
        yield matrix


@cache
def _template_centre() -> np.ndarray:
    return load_atlas().template.centre_of_mass()


def template_correlation(brain: Volume, to_mni: np.ndarray) -> float:
    """How well a brain lies on the template, whichever engine put it there; 1 is perfect."""
    target = _target(*LEVELS[1])
    level = regrid(brain, *LEVELS[1][:2]).moved(to_mni)
    seen = sample(level.holding(np.ones_like(level.data)), target.points[0]) > 0
    values = sample(level, target.points[0])[seen]
    if seen.mean() < 0.2 or not values.std() > 0:
        return 0.0
    return float(np.corrcoef(values, target.maps[0, seen, 0])[0, 1])
