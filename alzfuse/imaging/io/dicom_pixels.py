"""The values of DICOM slices, each scaled by its own slope."""

import signal
import subprocess
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels import get_decoder
from pydicom.pixels.utils import as_pixel_options

from alzfuse.core.errors import InputError
from alzfuse.imaging.io.dicom_slices import Slice, parsing
from alzfuse.imaging.volume import ScanError

NIFTI_HEADER_BYTES = 352
PIXEL_FORMAT = (
    "Rows",
    "Columns",
    "SamplesPerPixel",
    "PhotometricInterpretation",
    "BitsAllocated",
    "BitsStored",
    "HighBit",
    "PixelRepresentation",
)


def read_pixels(slices: list[Slice]) -> np.ndarray:
    """Read the slices' scaled pixels, as (slices, rows, columns)."""
    if slices[0].get("SamplesPerPixel") != 1:
        raise ScanError("the image is colour or complex", slices[0].file.name)
    slopes = [each.number("RescaleSlope") for each in slices]
    if None in slopes and set(slopes) - {None, 1}:
        name = slices[slopes.index(None)].file.name
        detail = f"{name} has no RescaleSlope, and other slices have. Export the series again"
        raise ScanError("the DICOM series is incomplete", detail)
    planes = []
    for each, slope in zip(slices, slopes, strict=True):
        with parsing(each.file):
            stored = _stored(each)
        scaled = stored * (1.0 if slope is None else slope) + (each.number("RescaleIntercept") or 0)
        planes.append(scaled.astype(np.float32))
    return np.stack(planes)


def _stored(each: Slice) -> np.ndarray:
    syntax = each.header.file_meta.get("TransferSyntaxUID", uid.ImplicitVRLittleEndian)
    if syntax.is_compressed:
        return _decompress(each, syntax)
    options = as_pixel_options(each.header, pixel_keyword="PixelData", pixel_vr="OW")
    return get_decoder(syntax).as_array(each.header.PixelData, index=each.index, **options)[0]


def _decompress(each: Slice, syntax: uid.UID) -> np.ndarray:
    """Decode with dcm2niix, since pydicom cannot do lossless JPEG. It is given only the pixels."""
    import dcm2niix

    bare = Dataset({each.header[name].tag: each.header[name] for name in PIXEL_FORMAT})
    bare.file_meta = FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = syntax
    bare.SOPClassUID, bare.SOPInstanceUID = uid.MRImageStorage, uid.generate_uid()
    bare.Modality, bare.SeriesNumber, bare.InstanceNumber = "MR", 1, 1
    count = int(each.number("NumberOfFrames") or 1)
    frame = get_frame(each.header.PixelData, each.index, number_of_frames=count)
    bare.PixelData = encapsulate([frame])
    with tempfile.TemporaryDirectory() as scratch:
        source, made = Path(scratch, "slice.dcm"), Path(scratch, "slice.nii")
        bare.save_as(source, enforce_file_format=True)
        options = ["-g", "i", "-s", "y", "-b", "n", "-z", "n", "-f", "slice", "-o", scratch]
        run = subprocess.run(
            [dcm2niix.bin, *options, source], capture_output=True, text=True, errors="replace"
        )
        if run.returncode == -signal.SIGKILL:
            raise MemoryError("dcm2niix was killed")
        said = " ".join((run.stdout + run.stderr).replace(scratch, "").splitlines()[1:])[-300:]
        size = NIFTI_HEADER_BYTES + bare.Rows * bare.Columns * bare.BitsAllocated // 8
        if not run.returncode and made.is_file() and made.stat().st_size >= size:
            image = nib.Nifti1Image.from_bytes(made.read_bytes())
            return np.asarray(image.dataobj).squeeze().T[::-1]  # NIfTI's rows run upwards
    # Its status does not tell a broken file from a full disk or a lack of memory.
    raise InputError(
        f"dcm2niix ended with status {run.returncode} on {each.file} ({syntax.name}): {said}. "
        f"Check the space in {tempfile.gettempdir()} and run again. If it fails again, replace "
        "the series or exclude the visit"
    )
