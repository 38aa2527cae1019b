"""DICOM files as one complete series: its volumes, where they lie and when they were taken.

dcm2niix would stack whatever slices it finds, guess an orientation, and take slopes within 1.2e-7
of each other as equal. Each of those gives a plausible, wrong image, so the stacking is done here.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alzfuse.cohort.pet.tracers import names_an_average, names_no_correction
from alzfuse.imaging.io.dicom_pixels import read_pixels
from alzfuse.imaging.io.dicom_slices import Slice, read_slices
from alzfuse.imaging.io.faults import IMAGE_SUFFIX, NO_KNOWN_FORMAT
from alzfuse.imaging.volume import FLIP_RAS_LPS, ScanError

SAME_POSITION_MM = 0.05
MAX_SLICE_OFFSET = 0.2  # from an even stack, as a share of the spacing
PET_MODALITIES = ("PT", "PET", "NM")
NO_MAGNITUDE = {"P", "PHASE", "PHASE MAP", "R", "REAL", "I", "IMAGINARY"}
GE_IMAGE_TYPE = 0x0043102F  # 0 for a magnitude image


@dataclass(frozen=True)
class Series:
    """One DICOM series, stacked into volumes.

    `frames` are in order of time, each with its slices in the order of `affine`'s third axis.
    """

    frames: list[list[Slice]]
    affine: np.ndarray

    @property
    def shape(self) -> tuple[int, int, int]:
        """A frame's numbers of columns, rows and slices."""
        first = self.frames[0][0]
        return first.get("Columns") or 0, first.get("Rows") or 0, len(self.frames[0])

    def read(self, frame: int) -> np.ndarray:
        """Read the scaled voxels of one frame, counted from 0."""
        return read_pixels(self.frames[frame]).T


def open_series(files: list[Path], modality: str, averaged: bool | None = None) -> Series:
    """Check and stack the headers of a `t1` or `pet` series, without reading pixels.

    `averaged` says whether a PET's frames were averaged already. If None, the series' description
    decides.
    """
    slices = [each for file in files for each in read_slices(file)]
    if not slices:
        raise _no_dicom(files)
    slices = _one_series(slices, modality)
    _check_numbering(slices)
    if modality == "t1":
        slices = _first_magnitude(slices)
    else:
        _check_attenuation(slices[0])
    by_position, affine = _stack(slices)
    frames = [list(frame) for frame in zip(*by_position, strict=True)]
    if averaged is None:
        averaged = names_an_average(str(slices[0].get("SeriesDescription")))
    if len(frames) > 1 or not averaged:  # an average may have kept its source's counts
        _check_counts(frames)
    return Series(frames, affine)


def _no_dicom(files: list[Path]) -> ScanError:
    if images := [file.name for file in files if IMAGE_SUFFIX.search(file.name)]:
        which = f"the file {images[0]}" if len(images) == 1 else "one of its image files"
        return ScanError("the folder holds no DICOM series", f"give {which} itself")
    detail = files[0].name if len(files) == 1 else f"none of the {len(files)} files is DICOM"
    return ScanError(NO_KNOWN_FORMAT, detail)


def _one_series(slices: list[Slice], modality: str) -> list[Slice]:
    """Drop other modalities, copies and a T1's phase images, and refuse more than one series."""
    wrong = ("MR", "CT") if modality == "pet" else (*PET_MODALITIES, "CT")
    wanted = [each for each in slices if each.get("Modality") not in wrong]
    if not wanted:
        title = modality.upper()
        detail = f"its DICOM modality is {slices[0].get('Modality')}. Give the {title} in its place"
        raise ScanError(f"the {title} is no {title}", detail)
    # A download that was unpacked twice holds each file twice.
    wanted = list({each.identity: each for each in wanted}.values())
    if modality == "t1":
        wanted = [each for each in wanted if _is_magnitude(each)] or wanted
    if len(series := {each.get("SeriesInstanceUID") for each in wanted}) > 1:
        detail = f"they belong to {len(series)}. Give each series a folder of its own"
        raise ScanError("the DICOM files are not one series", detail)
    return wanted


def _is_magnitude(each: Slice) -> bool:
    kinds = [*each.values("FrameType", "ImageType")[2:], *each.values("ComplexImageComponent")]
    by_ge = str(each.get("Manufacturer")).startswith("GE") and each.header.get(GE_IMAGE_TYPE)
    return not NO_MAGNITUDE.intersection(kinds) and not (by_ge and by_ge.value in (1, 2, 3))


def _first_magnitude(slices: list[Slice]) -> list[Slice]:
    """Of a multi-echo T1, the first echo has the most signal and the least distortion."""
    if not _is_magnitude(slices[0]):
        raise ScanError("the T1 is a phase, real or imaginary image", "give the magnitude image")
    echoes = [each.number("EffectiveEchoTime", "EchoTime") or 0 for each in slices]
    first = min(echoes)
    return [each for each, echo in zip(slices, echoes, strict=True) if echo < first + 0.1]


def _check_attenuation(first: Slice) -> None:
    corrections = first.values("CorrectedImage")
    if first.get("AttenuationCorrected") == "NO":
        said = "AttenuationCorrected is NO"
    elif "ATTN" in corrections:
        return
    elif corrections:
        said = f"CorrectedImage lists {', '.join(corrections)} and not ATTN"
    elif names_no_correction(description := str(first.get("SeriesDescription"))):
        said = f"the series is named {description!r}"
    else:
        return
    detail = f"{said}. Use the corrected reconstruction"
    raise ScanError("the PET has no attenuation correction", detail)


def _stack(slices: list[Slice]) -> tuple[list[list[Slice]], np.ndarray]:
    """Group the slices by position, each group in order of time, and find the affine."""
    axes = _in_plane_axes(slices)
    origins = np.array([_geometry(each, "ImagePositionPatient", 3) for each in slices])
    heights = origins @ np.cross(*(axes / np.linalg.norm(axes, axis=1, keepdims=True)))
    order = np.argsort(heights, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(heights[order]) > SAME_POSITION_MM) + 1)
    if len(groups) < 2:
        detail = "all slices lie at one position. Give the whole series' folder"
        raise ScanError("the image is no 3D volume", detail)
    counts = set(map(len, groups))
    if len(counts) > 1:
        lost = max(counts) * len(groups) - len(slices)
        raise _incomplete(f"some positions have {max(counts)} slices, so {lost} are missing")
    corners = origins[[group[0] for group in groups]]
    step = (corners[-1] - corners[0]) / (len(groups) - 1)
    even = corners[0] + np.arange(len(groups))[:, None] * step
    if np.linalg.norm(corners - even, axis=1).max() > MAX_SLICE_OFFSET * np.linalg.norm(step):
        gaps = np.linalg.norm(np.diff(corners, axis=0), axis=1)
        raise _incomplete(f"its slices lie from {gaps.min():.3g} to {gaps.max():.3g} mm apart")
    in_time = [sorted((slices[i] for i in group), key=lambda each: each.order) for group in groups]
    return in_time, FLIP_RAS_LPS @ np.r_[np.c_[axes.T, step, corners[0]], [[0, 0, 0, 1]]]


def _in_plane_axes(slices: list[Slice]) -> np.ndarray:
    """(2, 3): a step in mm from column to column, and from row to row."""
    directions = np.array([_geometry(each, "ImageOrientationPatient", 6) for each in slices])
    spacings = np.array([_geometry(each, "PixelSpacing", 2) for each in slices])
    sizes = {(each.get("Rows"), each.get("Columns")) for each in slices}
    if len(sizes) > 1 or np.ptp(np.c_[directions, spacings], axis=0).max() > 0.01:
        detail = "its slices differ in size or direction. Remove localizers and other series"
        raise ScanError("the DICOM files are not one series", detail)
    axes = directions[0].reshape(2, 3)
    if not np.allclose(axes @ axes.T, np.eye(2), atol=0.02) or spacings.min() <= 0:
        raise _unoriented(slices[0], "ImageOrientationPatient and PixelSpacing")
    return np.asarray(axes * spacings[0, ::-1, None])


def _geometry(each: Slice, keyword: str, count: int) -> list[float]:
    numbers = each.numbers(keyword)
    if len(numbers) != count:
        raise _unoriented(each, keyword)
    return numbers


def _unoriented(each: Slice, lacks: str) -> ScanError:
    return ScanError(
        "the header gives no orientation",
        f"{each.file.name} has no valid {lacks}, so left and right are unknown. Export it again",
    )


def _check_numbering(slices: list[Slice]) -> None:
    """Find lost first files.

    A whole series starts at 1, at 2 after a reference image, or after a series at least as long.
    Its numbers rise in larger steps if phase, real or imaginary images lay between its own.
    """
    numbers = np.unique([each.number("InstanceNumber") or 0 for each in slices])
    first, step = numbers[0], min(np.diff(numbers), default=1)
    one_file_each = len({each.file for each in slices}) == len(slices)
    if step + 1 < first <= len(slices) and one_file_each:
        raise _incomplete(f"its files' InstanceNumber starts at {first:.0f}")


def _check_counts(frames: list[list[Slice]]) -> None:
    """Compare with the header's counts: lost frames or end slices still leave an even stack."""
    first, slices = frames[0][0], len(frames[0])
    stated = first.number("NumberOfTimeSlices") or 0
    if "DYNAMIC" in first.values("SeriesType") and stated > len(frames):
        unnamed = ", and its SeriesDescription names no average or sum" if len(frames) == 1 else ""
        raise _incomplete(f"it has {len(frames)} of {stated:.0f} frames{unnamed}")
    if "DERIVED" in first.values("ImageType"):  # it may have been resliced
        return
    if (stated := first.number("NumberOfSlices") or 0) > slices:
        raise _incomplete(f"it has {slices} of {stated:.0f} slices")
    last = max(each.number("ImageIndex") or 0 for frame in frames for each in frame)
    if len(frames) > 1 and last > slices * len(frames):
        raise _incomplete(f"ImageIndex runs to {last:.0f}, over {slices * len(frames)} slices")


def _incomplete(detail: str) -> ScanError:
    return ScanError("the DICOM series is incomplete", f"{detail}. Download it again")
