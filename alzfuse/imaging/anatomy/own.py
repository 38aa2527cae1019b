"""From an aligned T1 to the person's own anatomy."""

from dataclasses import dataclass

import numpy as np

from alzfuse.imaging.anatomy.cerebra import load_cerebra
from alzfuse.imaging.anatomy.segment import segment
from alzfuse.imaging.anatomy.tissue import WHITE, normalised
from alzfuse.imaging.anatomy.zones import within_skull
from alzfuse.imaging.engines import ants
from alzfuse.imaging.registration.warp import LEVELS, fit_warp
from alzfuse.imaging.resample import regrid, resample, spread
from alzfuse.imaging.settings import WarpEngine
from alzfuse.imaging.transforms import Chain, Warp
from alzfuse.imaging.volume import Volume, bounding_box

GREY_MM = 2
SURE_OF_WHITE = 0.7
LESION_RANGE = (0.25, 0.9)  # between CSF at 0 and white matter at 1


@dataclass(frozen=True)
class Anatomy:
    """A person's `labels` on their T1's grid, and their `chain` to MNI152.

    `grey` is their grey matter in MNI152, modulated by the warp but not by the affine, so it keeps
    local volume relative to the head's.
    """

    labels: Volume
    chain: Chain
    grey: Volume


def find_anatomy(
    brain: Volume, mask: np.ndarray, to_mni: np.ndarray, engine: WarpEngine
) -> Anatomy:
    """Warp a bias-corrected 1 mm brain to the template, and label the voxels of `mask`."""
    box, labels = bounding_box(mask, margin=2), np.zeros(mask.shape, np.int16)
    own = brain.cropped(box)
    inside = within_skull(own.with_data(mask[box]).moved(to_mni))
    scaled = own.with_data(normalised(own.data, inside)).moved(to_mni)
    chain = Chain(to_mni, warp_to_template(scaled, engine).rounded())
    in_template = chain(own.points(inside))
    found = segment(own, inside, in_template)
    labels[box][inside] = found.labels

    some, grid = found.grey > 0.01, regrid(load_cerebra().t1, GREY_MM)
    share = abs(np.linalg.det(to_mni @ brain.affine)) / GREY_MM**3
    grey = spread(found.grey[some] * share, in_template[some], grid)
    return Anatomy(brain.with_data(labels), chain, grey)


def warp_to_template(brain: Volume, engine: WarpEngine) -> Warp:
    """Fit the warp of a normalised brain that an affine has placed in MNI152."""
    levels, template = LEVELS[:-1] if engine == "coarse" else LEVELS, load_cerebra().t1
    if engine != "ants":
        brain, template = (regrid(each, levels[-1].mm) for each in (brain, template))
    fixed = _without_lesions(resample(brain, template))
    return ants.syn(fixed, template) if engine == "ants" else fit_warp(fixed, template, levels)


def _without_lesions(brain: Volume) -> Volume:
    """Fill grey patches in the white matter, or the warp would pull nearby structures over them."""
    priors = load_cerebra().tissue_priors
    white = resample(priors.with_data(priors.data[WHITE]), brain).data > SURE_OF_WHITE
    low, high = LESION_RANGE
    return brain.with_data(
        np.where(white & (brain.data > low) & (brain.data < high), 0.95, brain.data)
    )
