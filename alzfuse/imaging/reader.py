"""The one reader of users' images. It settles geometry once, and returns volumes in RAS order."""

import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.freesurfer.mghformat import MGHError
from nibabel.spatialimages import HeaderDataError

from alzfuse.cohort.cohort import LONGEST_STATIC_SECONDS, Scan
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json
from alzfuse.imaging.volume import Frame, ScanError, Volume

Seconds = tuple[float, ...] | None

MOST_VOXELS = 2**29  # over all frames: 2 GiB as float32
MOST_FIELD_OF_VIEW_MM = 1000
LEAST_FIELD_OF_VIEW_MM = 100  # along the longest axis
DCM2NIIX_CANNOT_WRITE = (6, 7)  # its statuses for an invalid and a read-only output folder
MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}

# Analyze headers hold no reliable orientation, so each kind of OASIS image has its own.
T88_GRID = ((176, 208, 176), [[-1, 0, 0, 88], [0, 1, 0, -120], [0, 0, 1, -74]])
OASIS_GRIDS = {
    "oasis-t88-masked": T88_GRID,
    "oasis-t88": T88_GRID,
    "oasis-raw": ((256, 256, 128), [[0, 0, -1.25, 80], [1, 0, 0, -128], [0, 1, 0, -128]]),
    "oasis-subj": ((256, 256, 160), [[0, 0, -1, 80], [1, 0, 0, -128], [0, 1, 0, -128]]),
}


def read_volume(root: Path, scan: Scan) -> Volume:
    """A T1, which has exactly one frame."""
    return read_frames(root, scan, "t1")[0].volume


def read_frames(root: Path, scan: Scan, modality: str) -> list[Frame]:
    """Those that lie in the study's time window, where that is known."""
    with _image_files(root, scan) as (files, seconds):
        images = _open_all(files, scan.geometry, seconds, modality)
        volumes = [volume for image in images for volume in _volumes(*image)]
    durations = seconds if seconds and len(volumes) > 1 else [None] * len(volumes)
    frames = [Frame(*pair) for pair in zip(volumes, durations, strict=True) if pair[1] != 0]
    if not frames or any(f.volume.data.max() <= max(f.volume.data.min(), 0) for f in frames):
        raise ScanError(f"the {modality.upper()} is empty", f"{files[0].name} holds no signal")
    return frames


def check_header(root: Path, scan: Scan, modality: str) -> None:
    """Raise what `read_frames` would raise about the header, without reading a voxel."""
    if not scan.dicom:
        with _image_files(root, scan) as (files, seconds):
            _open_all(files, scan.geometry, seconds, modality)


@contextmanager
def _image_files(root: Path, scan: Scan) -> Iterator[tuple[list[Path], Seconds]]:
    paths = [root / name for name in scan.files]
    if not scan.dicom:
        images = [p for p in paths if p.suffix != ".hdr" or p.with_suffix(".img") not in paths]
        yield images, scan.frame_seconds
        return
    with tempfile.TemporaryDirectory() as scratch:
        converted = _convert_dicom(paths, Path(scratch))
        yield [converted], scan.frame_seconds or _dicom_seconds(converted.with_suffix(".json"))


def _dicom_seconds(sidecar: Path) -> Seconds:
    durations = np.atleast_1d(read_json(sidecar).get("FrameDuration", 0))
    if len(durations) > 1 and durations.sum() > LONGEST_STATIC_SECONDS:
        detail = "convert the series to BIDS, and set data.pet_minutes to the tracer's window"
        raise ScanError("the PET frames span more than 45 minutes", detail)
    return tuple(durations.tolist()) if len(durations) > 1 and durations.all() else None


def _convert_dicom(files: list[Path], scratch: Path) -> Path:
    import dcm2niix

    # Linked one by one, since a downloaded folder can mix two series.
    (scratch / "series").mkdir()
    for number, file in enumerate(files):
        (scratch / f"series/{number:06}.dcm").symlink_to(file.resolve())
    options = ["-g", "i", "-b", "y", "-z", "n", "-f", "scan", "-o", str(scratch)]
    command = [dcm2niix.bin, *options, str(scratch / "series")]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if run.returncode < 0 or run.returncode in DCM2NIIX_CANNOT_WRITE:
        raise InputError(f"dcm2niix was killed, or could not write to {scratch.parent}. Run again")
    converted = sorted(scratch.glob("*.nii"))
    if run.returncode or len(converted) != 1 or "Interslice distance varies" in run.stdout:
        said = " ".join((run.stdout + run.stderr).replace(str(scratch), "").splitlines()[1:])
        raise ScanError(
            "the DICOM files are not one complete series",
            f"download the series again. dcm2niix made {len(converted)} images: {said[:600]}",
        )
    return converted[0]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    broken = (
        ImageFileError,
        HeaderDataError,
        MGHError,
        EOFError,
        zlib.error,
        ValueError,
        TypeError,
    )
    try:
        yield
    except (*broken, OSError) as error:
        # A fault of the disk or of permissions is no verdict on the scan.
        if isinstance(error, OSError) and error.errno is not None:
            raise
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise ScanError("the file is corrupt, cut short or no image", f"{name}: {cause}") from None


def _open_all(
    files: list[Path], geometry: str, seconds: Seconds, modality: str
) -> list[tuple[Any, np.ndarray]]:
    images = [_open(file, geometry) for file in files]
    shapes = [tuple(map(int, image.shape)) for image, _ in images]
    if sum(float(np.prod(shape, dtype=float)) for shape in shapes) > MOST_VOXELS:
        raise ScanError("the image is too large", f"{shapes[0]} is over {MOST_VOXELS:,} voxels")
    frames = sum(int(np.prod(shape[3:])) for shape in shapes)
    if modality == "t1" and frames != 1:
        raise ScanError("the T1 holds several volumes", f"{files[0].name} has {frames}")
    if seconds and len(seconds) != frames and frames > 1:
        raise ScanError(
            "the frames and their durations differ in number",
            f"{files[0].name} has {frames} frames and {len(seconds)} durations",
        )
    return images


def _open(file: Path, geometry: str) -> tuple[Any, np.ndarray]:
    with _reading(file.name):
        image: Any = nib.load(file)
        shape = tuple(map(int, image.shape))
        if len(shape) < 3 or min(shape[:3]) < 8 or min(shape) < 1:
            raise ScanError("the image is no 3D volume", f"{file.name} has shape {shape}")
        if image.get_data_dtype().kind not in "iuf":
            raise ScanError("the image is colour or complex", f"{file.name}")
        if geometry == "header":
            affine = _header_affine(image, file.name)
        else:
            expected, rows = OASIS_GRIDS[geometry]
            if shape[:3] != expected:
                detail = f"{file.name} has shape {shape[:3]}, not {expected}"
                raise ScanError("the image is not on its OASIS grid", detail)
            affine = np.r_[rows, [[0.0, 0, 0, 1]]]
    extent = np.linalg.norm(affine[:3, :3], axis=0) * shape[:3]
    if not LEAST_FIELD_OF_VIEW_MM <= extent.max() <= MOST_FIELD_OF_VIEW_MM:
        raise ScanError(
            "the field of view is not a head's",
            f"{file.name} spans {' x '.join(f'{mm:.3g}' for mm in extent)} mm",
        )
    return image, affine


def _header_affine(image: Any, name: str) -> np.ndarray:
    affine = np.array(image.affine, float)
    if isinstance(image, nib.Nifti1Pair):
        forms = [image.get_sform(coded=True)[0], image.get_qform(coded=True)[0]]
        sides = {np.sign(np.linalg.det(form)) for form in forms if form is not None}
        if not sides:
            detail = f"{name} has neither a qform nor an sform; set one from the scanner's data"
            raise ScanError("the header gives no orientation", detail)
        if sides == {-1, 1}:
            detail = f"the qform and sform of {name} are mirror images; keep the one that is right"
            raise ScanError("the header contradicts itself on left and right", detail)
        unit = nib.nifti1.unit_codes.label.get(int(image.header["xyzt_units"]) % 8)
        affine[:3] *= MM_PER_UNIT.get(str(unit), 1.0)
    elif not isinstance(image, nib.MGHImage):
        detail = f"{name} is neither NIfTI nor MGZ; convert it with its true orientation"
        raise ScanError("the header gives no orientation", detail)
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise ScanError("the header gives no orientation", f"the affine of {name} is degenerate")
    return affine


def _volumes(image: Any, affine: np.ndarray) -> Iterator[Volume]:
    name = Path(image.get_filename()).name
    with _reading(name):
        data = image.get_fdata(dtype=np.float32, caching="unchanged")
    data = data.reshape(*data.shape[:3], -1, order="F")
    order = nib.io_orientation(affine)
    affine = affine @ nib.orientations.inv_ornt_aff(order, data.shape[:3])
    for index in range(data.shape[3]):
        frame = np.array(nib.apply_orientation(data[..., index], order), order="C")
        # Zero means "no data" from here on; QC counts such voxels inside the brain.
        frame[~np.isfinite(frame)] = 0
        yield Volume(frame, affine)
