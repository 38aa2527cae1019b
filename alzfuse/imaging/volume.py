"""A float32 array with its voxel-to-RAS-mm affine, and our own NIfTI files."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import nibabel as nib
import numpy as np
from isal import igzip

from alzfuse.core.errors import InputError
from alzfuse.core.files import atomic

SIGMA_PER_FWHM = 1 / np.sqrt(8 * np.log(2))
FLIP_RAS_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])  # DICOM and ITK work in LPS
STORED_STEPS = 1000  # of a 16-bit volume, from zero to its 99th percentile


class ScanError(InputError):
    """One scan cannot be used. `reason` names nobody, so that the metrics can count it."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


@dataclass(frozen=True)
class Volume:
    """A 3D array with the 4 x 4 affine from its voxel indices to RAS mm."""

    data: np.ndarray
    affine: np.ndarray

    @property
    def spacing(self) -> np.ndarray:
        """The voxel size along each axis, in mm."""
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    def with_data(self, data: np.ndarray) -> "Volume":
        """Return other values on the same grid."""
        return Volume(data, self.affine)

    def moved(self, transform: np.ndarray) -> "Volume":
        """Return the same voxels in the space that `transform` maps to, without resampling."""
        return Volume(self.data, transform @ self.affine)

    def cropped(self, box: tuple[slice, ...]) -> "Volume":
        """Return the voxels within `box`, at the same positions in mm."""
        shift = nib.affines.from_matvec(np.eye(3), [side.start for side in box])
        return Volume(self.data[box], self.affine @ shift)

    def points(self, where: np.ndarray) -> np.ndarray:
        """Return the (n, 3) positions, in mm, of the voxels where `where` is true."""
        return move_points(self.affine, np.argwhere(where))

    def centre_of_mass(self) -> np.ndarray:
        """Return the intensity-weighted centre, in mm."""
        profiles = [self.data.sum(others, dtype=float) for others in ((1, 2), (0, 2), (0, 1))]
        voxel = [profile @ np.arange(len(profile)) / profile.sum() for profile in profiles]
        return move_points(self.affine, np.array(voxel))


class Frame(NamedTuple):
    """One volume of a scan, with its timing.

    `seconds` is its weight, if it is timed, and `number` its place in the scan, from 1. `minutes`
    and `retiming` are the whole scan's: see `minutes_used` and `retiming` in `timing`.
    """

    volume: Volume
    seconds: float | None = None
    number: int = 1
    minutes: tuple[float, float] | None = None
    retiming: str = ""

    @property
    def is_blank(self) -> bool:
        """Whether the frame is constant or has no positive value."""
        return bool(self.volume.data.max() <= max(self.volume.data.min(), 0))


def move_points(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a 4 x 4 matrix to (..., 3) points."""
    return points @ transform[:3, :3].T + transform[:3, 3]


def bounding_box(where: np.ndarray, margin: int = 0) -> tuple[slice, ...]:
    """Return the slices that hold all true voxels, widened by `margin` voxels."""
    spans = [np.flatnonzero(where.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
    return tuple(
        slice(max(span[0] - margin, 0), min(span[-1] + 1 + margin, size))
        for span, size in zip(spans, where.shape, strict=True)
    )


def in_c_order(data: np.ndarray) -> np.ndarray:
    """Copy a volume plane by plane. Turning all of it at once misses the processor's cache."""
    copy, axis = np.empty(data.shape, data.dtype), int(np.abs(data.strides).argmin() != 1)
    for target, plane in zip(copy.swapaxes(0, axis), data.swapaxes(0, axis), strict=True):
        target[:] = plane
    return copy


def block_means(image: np.ndarray, side: int) -> np.ndarray:
    """Downsample by averaging cubes of `side` voxels; those left over at the far edges are lost."""
    for axis in range(image.ndim):
        planes = np.moveaxis(image, axis, 0)
        end = len(planes) // side * side
        total = planes[:end:side].astype(np.float32)
        for offset in range(1, side):  # several times as fast as a mean over a short axis
            total += planes[offset:end:side]
        image = np.moveaxis(total / side, 0, axis)
    return image


def save_volume(path: Path, volume: Volume, sixteen_bit: bool = False) -> None:
    """Write `.nii.gz`, with the same bytes every time. Masks are stored as integers."""
    data, slope = _as_integers(volume.data) if sixteen_bit else (volume.data, 1.0)
    data = in_c_order(data.T).T  # the file's order
    image = nib.Nifti1Image(data.view(np.uint8) if data.dtype == bool else data, volume.affine)
    image.set_qform(volume.affine, "aligned")
    image.header.set_slope_inter(slope, 0)
    image.header.set_xyzt_units("mm")
    with atomic(path) as partial:
        # At level 1, ISA-L's bytes now and then depend on where in memory it happens to run.
        partial.write_bytes(igzip.compress(image.to_bytes(), compresslevel=3, mtime=0))


def _as_integers(data: np.ndarray) -> tuple[np.ndarray, float]:
    """Round to steps far below a scan's noise, which takes a third of the space when compressed.

    Zero means no data, so nothing else becomes zero. Floats stay where 16 bits are too few.
    """
    has_data = data != 0
    values = data[has_data]
    sizes = np.abs(values)
    step = np.float32(np.quantile(sizes[::101], 0.99) / STORED_STEPS if len(sizes) else 1)
    if not sizes.max(initial=0) < step * np.iinfo(np.int16).max:
        return data, 1.0
    integers = np.zeros(data.shape, np.int16)
    integers[has_data] = np.copysign(np.maximum(np.rint(sizes / step), 1), values)
    return integers, float(step)


def load_image(path: Path) -> nib.Nifti1Image:
    """Read one of our own `.nii.gz` files as a nibabel image that no longer needs the file."""
    stored = nib.Nifti1Image.from_bytes(igzip.decompress(path.read_bytes()))
    data = np.asarray(stored.dataobj)
    if data.dtype.kind == "f":
        data = data.astype(np.float32, copy=False)
    return nib.Nifti1Image(data, stored.affine, stored.header, dtype=data.dtype)


def load_volume(path: Path) -> Volume:
    """Read a `.nii.gz` whose geometry is known to be sound. Users' scans go through `reader`."""
    image = nib.Nifti1Image.from_bytes(igzip.decompress(path.read_bytes()))
    return Volume(in_c_order(image.get_fdata(dtype=np.float32)), image.affine)
