"""The one reader of users' images. It settles geometry once, and returns volumes in RAS order."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.freesurfer.mghformat import MGHError
from nibabel.spatialimages import HeaderDataError

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.pet.timing import frame_weights, minutes_used, retiming
from alzfuse.imaging.io.faults import (
    IMAGE_SUFFIX,
    NO_KNOWN_FORMAT,
    first_bytes,
    naming_corrupt_file,
)
from alzfuse.imaging.volume import Frame, ScanError, Volume, in_c_order
from alzfuse.tables.findings import Refusal

MAX_VOXELS = 2**29  # over all frames: 2 GiB as float32
MAX_FIELD_OF_VIEW_MM = 1000
MIN_FIELD_OF_VIEW_MM = 100  # along the longest axis
BROKEN = (ImageFileError, HeaderDataError, MGHError, EOFError, zlib.error, ValueError, TypeError)
FOREIGN_FORMATS = {b"MATRIX": "ECAT", b"!INTERFILE": "Interfile"}  # by a file's first bytes
OTHER_OF_PAIR = {".hdr": ".img", ".img": ".hdr"}
MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}

# Analyze headers hold no reliable orientation, so each kind of OASIS image has its own.
T88_GRID = ((176, 208, 176), [[-1, 0, 0, 88], [0, 1, 0, -120], [0, 0, 1, -74]])
OASIS_GRIDS = {
    "oasis-t88-masked": T88_GRID,
    "oasis-t88": T88_GRID,
    "oasis-raw": ((256, 256, 128), [[0, 0, -1.25, 80], [1, 0, 0, -128], [0, 1, 0, -128]]),
    "oasis-subj": ((256, 256, 160), [[0, 0, -1, 80], [1, 0, 0, -128], [0, 1, 0, -128]]),
}


class _RoundedHeader(nib.Nifti1Header):
    """A half turn's quaternion has length one, and rounding can take it over nibabel's limit."""

    quaternion_threshold = np.float32(1e-4)


class _RoundedImage(nib.Nifti1Image):
    header_class = _RoundedHeader


def read_volume(root: Path, scan: Scan) -> Volume:
    """Read a T1, which has exactly one frame. The scan's files are relative to `root`."""
    return read_frames(root, scan, "t1")[0].volume


def read_frames(root: Path, scan: Scan, modality: str) -> list[Frame]:
    """Read the frames of a `t1` or `pet` scan, but none that is outside its time window.

    Some may be blank.
    """
    files = _image_files(root, scan)
    read = _dicom_frames if scan.dicom else _file_frames
    frames = list(read(files, scan, modality))
    blank = [frame for frame in frames if frame.is_blank]
    if len(blank) == len(frames):
        raise ScanError(f"the {modality.upper()} is empty", f"{files[0].name} holds no signal")
    if 2 * sum(f.seconds or 1 for f in blank) > sum(f.seconds or 1 for f in frames):
        numbers = ", ".join(str(frame.number) for frame in blank)
        raise ScanError(
            "most of the PET's frames are blank", f"frames {numbers} of {files[0].name}"
        )
    if modality == "pet" and any(_has_lost_its_slopes(frame.volume.data) for frame in frames):
        raise ScanError(
            "the PET has lost its slices' scale factors",
            f"nearly all slices of {files[0].name} share one maximum. dcm2niix does that when the "
            "DICOM slopes are tiny: give the DICOM series itself",
        )
    return frames


def check_header(root: Path, scan: Scan, modality: str) -> None:
    """Raise what `read_frames` would raise about a file's header, without reading a voxel."""
    if scan.dicom:  # only one file, since a study has hundreds of thousands
        _image_files(root, scan.model_copy(update={"files": scan.files[:1]}))
    else:
        _open_all(_image_files(root, scan), scan, modality)


def _image_files(root: Path, scan: Scan) -> list[Path]:
    """The files to open, once their formats are checked. Of a pair, that is the `.img`."""
    paths = [root / name for name in scan.files]
    if not paths:
        raise ScanError("the scan's folder is empty", f"{root.name} holds no file")
    for path in paths:
        _refuse_foreign(path)
    if scan.dicom:
        return paths
    for path in paths:
        _check_name(path)
    return [p for p in paths if p.suffix != ".hdr" or p.with_suffix(".img") not in paths]


def _refuse_foreign(path: Path) -> None:
    start = first_bytes(path).upper()
    for magic, name in FOREIGN_FORMATS.items():
        if start.startswith(magic) or (path.suffix == ".i" and name == "Interfile"):
            raise ScanError(
                f"the scan is {name}, which gives no reliable orientation",
                f"convert {path.name} to NIfTI and check left and right, or use its DICOM series",
            )


def _check_name(path: Path) -> None:
    """Catch what nibabel would call corrupt: another format, or half of a pair."""
    if not IMAGE_SUFFIX.search(path.name):
        detail = f"convert {path.name} to NIfTI, or unpack it if it is an archive"
        raise ScanError(NO_KNOWN_FORMAT, detail)
    other = path.with_suffix(OTHER_OF_PAIR.get(path.suffix, path.suffix))
    if not other.exists():
        detail = f"put {other.name} beside {path.name}"
        raise ScanError("half of a .hdr and .img pair is missing", detail)


def _weights(scan: Scan, frames: int, modality: str) -> tuple[float | None, ...]:
    if modality == "t1" and frames != 1:
        name = Path(scan.files[0]).name
        raise ScanError("the T1 holds several volumes", f"{name} has {frames}")
    try:
        weights = frame_weights(scan, frames) if modality == "pet" else None
    except Refusal as refusal:
        reason, _, remedy = refusal.finding.what.partition(". ")
        raise ScanError(reason, ". ".join(filter(None, [refusal.finding.where, remedy]))) from None
    return weights if weights and frames > 1 else (None,) * frames


def _dicom_frames(files: list[Path], scan: Scan, modality: str) -> Iterator[Frame]:
    from alzfuse.imaging.io.dicom import open_series
    from alzfuse.imaging.io.dicom_times import frame_times

    series = open_series(files, modality, scan.averaged)
    _check_grid(series.shape, series.affine, files[0].name)
    if modality == "pet":
        scan = scan.model_copy(update={"times": frame_times(series.frames)})
    weights = _weights(scan, len(series.frames), modality)
    _check_size([series.shape] * (len(weights) - weights.count(0)))
    timing = minutes_used(scan, len(weights)), retiming(scan, len(weights))
    for index, weight in enumerate(weights):
        if weight != 0:
            volume = _in_ras_order(series.read(index), series.affine)
            yield Frame(volume, weight, index + 1, *timing)


def _file_frames(files: list[Path], scan: Scan, modality: str) -> Iterator[Frame]:
    images, weights = _open_all(files, scan, modality)
    timing = minutes_used(scan, len(weights)), retiming(scan, len(weights))
    arrays = ((data, affine) for image, affine in images for data in _arrays(image))
    for index, ((data, affine), weight) in enumerate(zip(arrays, weights, strict=True)):
        if weight != 0:
            yield Frame(_in_ras_order(data, affine), weight, index + 1, *timing)


def _open_all(
    files: list[Path], scan: Scan, modality: str
) -> tuple[list[tuple[Any, np.ndarray]], tuple[float | None, ...]]:
    images = [_open(file, scan.geometry) for file in files]
    shapes = [tuple(map(int, image.shape)) for image, _ in images]
    _check_size(shapes)
    return images, _weights(scan, sum(int(np.prod(shape[3:])) for shape in shapes), modality)


def _check_size(shapes: Sequence[tuple[int, ...]]) -> None:
    if sum(float(np.prod(shape, dtype=float)) for shape in shapes) > MAX_VOXELS:
        raise ScanError("the image is too large", f"{shapes[0]} is over {MAX_VOXELS:,} voxels")


def _check_grid(shape: tuple[int, ...], affine: np.ndarray, name: str) -> None:
    if len(shape) < 3 or min(shape[:3]) < 8 or min(shape) < 1:
        raise ScanError("the image is no 3D volume", f"{name} has shape {shape}")
    extent = np.linalg.norm(affine[:3, :3], axis=0) * shape[:3]
    if not MIN_FIELD_OF_VIEW_MM <= extent.max() <= MAX_FIELD_OF_VIEW_MM:
        raise ScanError(
            "the field of view is not a head's",
            f"{name} spans {' x '.join(f'{mm:.3g}' for mm in extent)} mm",
        )


def _open(file: Path, geometry: str) -> tuple[Any, np.ndarray]:
    with naming_corrupt_file(file.name, BROKEN):
        image = _load(file)
        shape = tuple(map(int, image.shape))
        if image.get_data_dtype().kind not in "iuf":
            raise ScanError("the image is colour or complex", file.name)
        if geometry == "header":
            affine = _header_affine(image, file.name)
        else:
            expected, rows = OASIS_GRIDS[geometry]
            if shape[:3] != expected:
                detail = f"{file.name} has shape {shape[:3]}, not {expected}"
                raise ScanError("the image is not on its OASIS grid", detail)
            affine = np.r_[rows, [[0.0, 0, 0, 1]]]
    _check_grid(shape, affine, file.name)
    return image, affine


def _load(file: Path) -> Any:
    try:
        return nib.load(file)
    except ValueError as error:
        if "w2 should be positive" not in str(error):
            raise
        return _RoundedImage.from_filename(file)


def _header_affine(image: Any, name: str) -> np.ndarray:
    affine = np.array(image.affine, float)
    if isinstance(image, nib.Nifti1Pair):
        header, sform = image.header, image.get_sform(coded=True)[0]
        handedness = set() if sform is None else {np.sign(np.linalg.det(sform))}
        if header["qform_code"]:  # the handedness is in pixdim, so the quaternion is not read
            handedness.add(-1 if header["pixdim"][0] < 0 else 1)
        if not handedness:
            detail = f"{name} has neither a qform nor an sform; set one from the scanner's data"
            raise ScanError("the header gives no orientation", detail)
        if handedness == {-1, 1}:
            detail = f"the qform and sform of {name} are mirror images; keep the one that is right"
            raise ScanError("the header contradicts itself on left and right", detail)
        unit = nib.nifti1.unit_codes.label.get(int(header["xyzt_units"]) % 8)
        affine[:3] *= MM_PER_UNIT.get(str(unit), 1.0)
    elif not isinstance(image, nib.MGHImage):
        detail = f"{name} is neither NIfTI nor MGZ; convert it with its true orientation"
        raise ScanError("the header gives no orientation", detail)
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise ScanError("the header gives no orientation", f"the affine of {name} is degenerate")
    return affine


def _arrays(image: Any) -> np.ndarray:
    """Read an image's voxels, as (frames, x, y, z)."""
    with naming_corrupt_file(Path(image.get_filename()).name, BROKEN):
        data = image.get_fdata(dtype=np.float32, caching="unchanged")
    return np.moveaxis(data.reshape(*data.shape[:3], -1, order="F"), 3, 0)


def _in_ras_order(data: np.ndarray, affine: np.ndarray) -> Volume:
    order = nib.io_orientation(affine)
    turned = in_c_order(nib.apply_orientation(data, order))
    # Zero means "no data" from here on; QC counts such voxels inside the brain.
    turned[~np.isfinite(turned)] = 0
    return Volume(turned, affine @ nib.orientations.inv_ornt_aff(order, data.shape))


def _has_lost_its_slopes(data: np.ndarray) -> bool:
    """Scanners stretch each slice over the integers' whole range, and keep a slope to undo that.

    A clipped image also has one maximum in many slices, but there it covers many voxels.
    """
    size = np.abs(data)
    top = size >= 0.9995 * size.max()
    for others in ((1, 2), (0, 2), (0, 1)) if np.count_nonzero(top) >= 16 else ():
        counts = top.sum(others)[size.any(others)]
        if counts.size >= 16 and (counts > 0).mean() > 0.8 and np.median(counts) <= 3:
            return True
    return False
