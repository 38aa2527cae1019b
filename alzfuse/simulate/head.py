"""A whole head built around the template's brain, with atrophy and tau, in the template's space."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.tissue import tissue_fractions
from alzfuse.imaging.resample import regrid, resample, sample
from alzfuse.imaging.volume import Volume
from alzfuse.simulate.scanner import empty_grid, smooth_noise

MM = 2
CENTRE = np.array([0.0, -12, -6])
T1_OF_TISSUE = np.array([0.2, 0.6, 1.0], np.float32)
UPTAKE_OF_TISSUE = np.array([0.2, 1.0, 1.1], np.float32)
AMYLOID_OF_TISSUE = np.array([0.2, 1.0, 1.8], np.float32)  # such tracers bind white matter
# How far the disease has come when a region is half affected.
ONSET = {
    "macro_medial_temporal": 0.6,
    "macro_meta_temporal": 1.0,
    "macro_tau_ad_signature": 1.4,
    "macro_amyloid_composite": 2.1,
}


@dataclass(frozen=True)
class HeadTemplate:
    """The maps that all synthetic heads share. `brain` has the three tissues' fractions."""

    grid: Volume
    brain: np.ndarray
    t1_around: np.ndarray
    uptake_around: np.ndarray
    regions: dict[str, np.ndarray]
    from_ventricles: np.ndarray


@cache
def _head_template() -> HeadTemplate:
    atlas = load_atlas()
    grid = empty_grid(CENTRE, (104, 124, 112), MM)

    def shrink(data: np.ndarray, fwhm: float = 0) -> np.ndarray:
        return resample(regrid(atlas.template.with_data(data), MM, fwhm), grid).data

    brain = np.stack([shrink(part) for part in tissue_fractions(atlas.template.data)])
    outside = 1 - shrink(atlas.brain)
    brain[0] = 1 - outside - brain[1] - brain[2]
    depth = gaussian_filter(distance_transform_edt(outside > 0.5, sampling=MM), 1)
    x, y, z = grid.points(np.ones(outside.shape, bool)).T.reshape(3, *outside.shape)
    neck = (z < -40) & (np.hypot(x, y + 30) < 56)
    face = (x / 62) ** 2 + ((y - 35) / 52) ** 2 + ((z + 55) / 65) ** 2 < 1
    flesh = gaussian_filter((neck | face).astype(np.float32), 1)
    # CSF, bone, scalp fat and air, by distance from the brain; below it, muscle, fat and sinuses.
    scalp = np.interp(depth, [2, 4, 7, 9, 13, 15], [0.2, 0.08, 0.1, 1.1, 0.9, 0])
    texture = smooth_noise(np.random.default_rng(0), outside.shape, 40)
    below = np.where(depth < 6, scalp, np.clip(0.45 + 0.3 * texture, 0.03, 1.2))
    t1 = flesh * below + (1 - flesh) * scalp
    uptake = np.maximum(
        np.interp(depth, [2, 5, 13, 15], [0.2, 0.5, 0.6, 0]), 0.6 * flesh * (depth > 6)
    )
    ventricles = shrink(atlas.mask("*_ventricle")) * brain[0] > 0.5
    return HeadTemplate(
        grid,
        brain,
        (outside * t1).astype(np.float32),
        (outside * uptake).astype(np.float32),
        {name: shrink(atlas.mask(name), 6) for name in ONSET},
        distance_transform_edt(~ventricles, sampling=MM).astype(np.float32),
    )


def _affected(severity: float) -> np.ndarray:
    """From 0 to 1 in each voxel: the disease spreads out from the medial temporal lobe."""
    regions = _head_template().regions
    spread = [
        regions[name] / (1 + np.exp(2.2 * (onset - severity))) for name, onset in ONSET.items()
    ]
    return np.max(spread, axis=0).astype(np.float32)


def amyloid_load(severity: float) -> float:
    """The uptake that amyloid adds to the cortex. It levels off, as in people."""
    return 1.3 / (1 + np.exp(3 * (1 - severity)))


def build_head(
    anatomy_seed: int, atrophy: float, tau: float, amyloid: float | None = None
) -> tuple[Volume, Volume]:
    """Simulate a head's T1 signal and the uptake of a tau tracer, or of an `amyloid` one if given.

    All three are severities: about 0 in health, 1 in MCI and 2 in AD.
    """
    shared, random = _head_template(), np.random.default_rng(anatomy_seed)
    shape = shared.grid.data.shape
    _, grey, white = shared.brain
    lost = 0.55 * _affected(atrophy) * grey
    widened = np.clip((1.5 + 1.6 * atrophy - shared.from_ventricles) / MM, 0, 1)
    grey, white = (grey - lost) * (1 - widened), white * (1 - widened)
    tissues = np.stack([shared.brain.sum(0) - grey - white, grey, white], axis=-1)
    patches = np.exp(0.2 * smooth_noise(random, shape, 7))
    t1 = tissues @ T1_OF_TISSUE + shared.t1_around
    uptake = shared.uptake_around * random.uniform(0.7, 1.5)
    if amyloid is None:
        uptake = tissues @ UPTAKE_OF_TISSUE + uptake
        uptake += 1.8 * _affected(tau) * patches * grey
    else:
        load = amyloid_load(amyloid)
        uptake = tissues @ AMYLOID_OF_TISSUE + uptake
        uptake += load * shared.regions["macro_amyloid_composite"] * patches * grey

    warp = np.stack([1.2 * smooth_noise(random, shape, 8) for _ in range(3)], axis=-1)
    points = shared.grid.points(np.ones(shape, bool)) + warp.reshape(-1, 3)
    first, second = (
        sample(shared.grid.with_data(each), points).reshape(shape) for each in (t1, uptake)
    )
    return shared.grid.with_data(first), shared.grid.with_data(second)
