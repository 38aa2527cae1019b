"""The volumes of a person's own regions."""

import numpy as np

from alzfuse.cohort.parcels import ICV, LABEL_COUNT, own_regions
from alzfuse.imaging.volume import Volume


def volumes_ml(labels: Volume) -> dict[str, float]:
    """Measure each region. `icv`, the intracranial volume, is all labels together, CSF included."""
    counts = np.bincount(labels.data[labels.data > 0], minlength=LABEL_COUNT)
    ml = counts * abs(np.linalg.det(labels.affine)) / 1000
    regions = {name: float(ml[numbers].sum()) for name, numbers in own_regions().items()}
    return {ICV: float(ml.sum())} | regions
