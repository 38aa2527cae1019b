"""Our 12-parameter registration of a brain to the template (fusion paper 3.3)."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion, binary_fill_holes

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.registration.solver import GaussNewton, Target, affine_about, perturbed_starts
from alzfuse.imaging.resample import regrid, sample
from alzfuse.imaging.volume import Volume

# Voxel size, blur and number of points of the levels that match the brain as a whole.
COARSE, MEDIUM = (6, 10, 6_000), (4, 5, 20_000)
CAUCHY = 4.0
GREY_OVER_WHITE = 0.8


@cache
def _whole(mm: float, fwhm: float, points: int) -> Target:
    template = load_atlas().template
    near_brain = regrid(template.with_data(template.data > 0), mm, 10).data > 0.05
    return Target.scattered(regrid(template, mm, fwhm), near_brain, points)


@cache
def _interior() -> Target:
    """20 mm blocks, in which inner structures count for as much as the brain's strong outline."""
    atlas = load_atlas()
    image = regrid(atlas.template.with_data(atlas.template.data / atlas.template.data.max()), 2)
    inside = binary_erosion(
        regrid(atlas.template.with_data(atlas.brain), 2).data > 0.5, iterations=2
    )
    return Target.in_cubes([image], inside, side=10, most=200)


def affine_fits(brain: Volume) -> Iterator[np.ndarray]:
    """Yield matrices from `brain`'s space to MNI152: from the likeliest start, then from many."""
    fine = regrid(brain, 2)
    coarse, medium = (regrid(fine, mm, fwhm) for mm, fwhm, _ in (COARSE, MEDIUM))
    posing = GaussNewton(coarse, _whole(*COARSE), rigid=True, cauchy=np.inf)
    sizing, *refining = (
        GaussNewton(image, target, rigid=False, cauchy=CAUCHY)
        for image, target in (
            (coarse, _whole(*COARSE)),
            (medium, _whole(*MEDIUM)),
            (fine, _interior()),
        )
    )
    centre = _template_centre()
    start = affine_about(centre, np.eye(3), centre - fine.centre_of_mass())
    for starts in ([start], perturbed_starts(start, centre)):
        poses = [posing.solve(each, tolerance_mm=0.3).matrix for each in starts]
        sized = [sizing.solve(pose, tolerance_mm=0.2) for pose in poses]
        matrix = max(sized, key=lambda fit: fit.explained).matrix
        for problem in refining:
            matrix = problem.solve(matrix, tolerance_mm=0.05).matrix
        yield matrix


@cache
def _template_centre() -> np.ndarray:
    return load_atlas().template.centre_of_mass()


def template_correlation(brain: Volume, to_mni: np.ndarray) -> float:
    """Correlate a registered brain with the template; 1 is perfect. Atrophy lowers the result."""
    return _correlation(regrid(brain, *MEDIUM[:2]).moved(to_mni), _whole(*MEDIUM).maps[0, :, 0])


def alignment_score(brain: Volume, to_mni: np.ndarray) -> float:
    """Score a registration by `template_correlation` with the CSF filled in, to ignore atrophy."""
    return _correlation(_without_csf(brain).moved(to_mni), _template_without_csf())


def _without_csf(brain: Volume) -> Volume:
    level = regrid(brain, *MEDIUM[:2])
    inside = regrid(brain.with_data(brain.data > 0), *MEDIUM[:2]).data
    if not (inside > 0.5).any():
        return level
    grey = GREY_OVER_WHITE * np.quantile(level.data[inside > 0.5], 0.9)
    # Some programs that strip the skull leave zeros in the sulci and ventricles.
    enclosed = binary_erosion(binary_fill_holes(binary_dilation(inside > 0.5)), iterations=2)
    return level.with_data(np.maximum(level.data, grey * np.maximum(inside, enclosed)))


@cache
def _template_without_csf() -> np.ndarray:
    return sample(_without_csf(load_atlas().template), _whole(*MEDIUM).points[0])


def _correlation(image: Volume, expected: np.ndarray) -> float:
    points = _whole(*MEDIUM).points[0]
    seen = sample(image.with_data(np.ones_like(image.data)), points) > 0
    values = sample(image, points)[seen]
    if seen.mean() < 0.2 or not values.std() > 0:
        return 0.0
    return float(np.corrcoef(values, expected[seen])[0, 1])
