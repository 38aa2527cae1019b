"""Paths and nibabel images from Python callers, as files for the one reader."""

import os
import shutil
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.spatialimages import SpatialImage

from alzfuse.cohort.pet.sidecars import sidecar_name
from alzfuse.core.errors import InputError
from alzfuse.imaging.io.faults import naming_corrupt_file
from alzfuse.imaging.io.reader import BROKEN
from alzfuse.imaging.volume import ScanError


def source_path(image: Any) -> Path | None:
    """Return the path that was given, or the file that a nibabel image was loaded from."""
    name = image.get_filename() if isinstance(image, SpatialImage) else image
    return Path(name).expanduser() if isinstance(name, str | os.PathLike) else None


def as_file(image: Any, argument: str, scratch: Path) -> Path:
    """Return a path to read `image` from. `argument` names it in errors.

    A nibabel image may have changed since it was loaded, so it is written into the folder
    `scratch`, with the name and the sidecar of its file.
    """
    source = source_path(image)
    if not isinstance(image, nib.Nifti1Pair | nib.MGHImage):
        if source is None:
            raise InputError(
                f"{argument} should be a path, or a NIfTI or MGH image of nibabel's, "
                f"got {type(image).__name__}"
            )
        if not source.exists():
            raise InputError(f"{argument}: {source} does not exist")
        return source
    sidecar = sidecar_name(source.name if source else f"{argument}.nii")
    file = (scratch / sidecar).with_suffix(".mgh" if isinstance(image, nib.MGHImage) else ".nii")
    scratch.mkdir()
    _as_float32(image, source.name if source else argument).to_filename(file)
    if source and source.with_name(sidecar).exists():
        shutil.copyfile(source.with_name(sidecar), scratch / sidecar)
    return file


def _as_float32(image: Any, name: str) -> Any:
    """A copy, since saving would rescale integers and point the caller's image at the file."""
    if image.dataobj.dtype.kind not in "biuf":
        raise ScanError("the image is colour or complex", name)
    with naming_corrupt_file(name, BROKEN):
        data = image.get_fdata(dtype=np.float32, caching="unchanged")
    kind: Any = nib.Nifti2Image if isinstance(image.header, nib.Nifti2Header) else nib.Nifti1Image
    if isinstance(image, nib.MGHImage):
        kind = nib.MGHImage
    copy = kind(data, image.affine, image.header)
    copy.set_data_dtype(np.float32)
    return copy
