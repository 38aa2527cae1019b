"""The user's masks in MNI152, for the scales of `data.scales`."""

import nibabel as nib
import numpy as np

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.pet_measures import PackedMask, Scale
from alzfuse.cohort.readers.download import Download, file_name
from alzfuse.tables.findings import Refusal

BRAIN_BOX_MM = ((-85, -120, -85), (85, 90, 95))  # with a margin
MAX_VOXELS = 100_000_000
MAX_LABELS = 200  # so many whole values are probabilities on a scale such as 0 to 255


def with_scales(cohort: Cohort, download: Download) -> Cohort:
    """Keep each scale's masks in the description, so that no later step needs their files."""
    measures = dict(cohort.description.measures)
    for name, scale in download.settings.scales.items():
        with download.findings.attempt():
            if scale.scan not in measures:
                raise Refusal(f"data.scales.{name}: nobody has the scan {scale.scan}")
            target, reference = (_read(download, file) for file in (scale.target, scale.reference))
            own = Scale(
                target=target, reference=reference, slope=scale.slope, intercept=scale.intercept
            )
            scales = measures[scale.scan].scales | {name: own}
            measures[scale.scan] = measures[scale.scan].model_copy(update={"scales": scales})
    return cohort.with_description(measures=measures)


def _read(download: Download, name: str) -> PackedMask:
    name = file_name(name)
    if name not in download.files:  # DVC sees changes only to these
        raise Refusal("data.scales: there is no such file in the raw data's folder", name)
    download.account([name])
    try:
        image = nib.Nifti1Image.from_filename(download.root / name)
        if np.prod(image.shape) > MAX_VOXELS:
            raise Refusal(f"data.scales: a mask may have {MAX_VOXELS:,} voxels at most", name)
        values = np.nan_to_num(image.get_fdata(dtype=np.float32)).squeeze()
    except (nib.filebasedimages.ImageFileError, nib.wrapstruct.WrapStructError, OSError, EOFError):
        raise Refusal("data.scales: this is no sound NIfTI file. Save it again", name) from None
    if values.ndim != 3 or not (mask := values > values.max() / 2).any():
        raise Refusal("data.scales: a mask should be one volume, and not empty", name)
    levels = len(np.unique(values[values > 0]))
    if np.isclose(values, values.round()).all() and 1 < levels < MAX_LABELS:
        raise Refusal("data.scales: this has several labels. Save one mask of 0 and 1", name)
    points = nib.affines.apply_affine(image.affine, np.argwhere(mask))
    oriented = image.header["sform_code"] or image.header["qform_code"]
    if not oriented or (points < BRAIN_BOX_MM[0]).any() or (points > BRAIN_BOX_MM[1]).any():
        raise Refusal("data.scales: the mask's header does not place it in MNI152's brain", name)
    return PackedMask.of(mask, image.affine)
