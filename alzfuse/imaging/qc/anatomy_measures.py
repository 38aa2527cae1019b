"""The numbers by which a warp and a person's regions are judged."""

import numpy as np

from alzfuse.cohort.parcels import ICV
from alzfuse.imaging.anatomy.own import Anatomy
from alzfuse.imaging.anatomy.volumes import volumes_ml
from alzfuse.imaging.resample import resample


def anatomy_measures(anatomy: Anatomy) -> dict[str, float]:
    """Measure how much of the brain the warp folds, and the volumes that a failure would spoil."""
    jacobian, ml = anatomy.chain.warp.jacobian(), volumes_ml(anatomy.labels)
    brain = anatomy.labels.with_data(anatomy.labels.data > 0).moved(anatomy.chain.affine)
    inside = resample(brain, jacobian, nearest=True).data > 0
    sides = ml["left_hippocampus"], ml["right_hippocampus"]
    return {
        "warp_folded": float(np.mean(jacobian.data[inside] <= 0)),
        "icv_ml": ml[ICV],
        "cortex_share": ml["cortex"] / ml[ICV],
        "smaller_hippocampus_ml": min(sides),
        "hippocampus_asymmetry": abs(sides[0] - sides[1]) / max(sum(sides) / 2, 1e-9),
    }
