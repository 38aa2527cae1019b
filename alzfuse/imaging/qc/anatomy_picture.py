"""The rows of a QC picture that show a person's own regions, and each PET over their T1."""

import numpy as np

from alzfuse.cohort.parcels import LABEL_COUNT, numbers_in, numbers_of, own_regions
from alzfuse.imaging.resample import sample
from alzfuse.imaging.slices import AXIAL, CORONAL, SAGITTAL, grey_pixels, plane_points
from alzfuse.imaging.volume import Volume, move_points

# The axis that each panel cuts, its centre in MNI152 after the affine, and its mm per pixel.
REGION_PANELS = (
    (SAGITTAL, (-26, -18, 8), 0.9),
    (CORONAL, (0, -18, 8), 0.8),
    (AXIAL, (0, -18, 6), 0.9),
    (CORONAL, (-26, -14, -18), 0.3),
    (CORONAL, (26, -14, -18), 0.3),
    (SAGITTAL, (-26, -20, -14), 0.35),
)
PET_PANELS = (
    (SAGITTAL, (-26, -18, 8), 0.9),
    (CORONAL, (0, -18, 8), 0.8),
    (AXIAL, (0, -18, 6), 0.9),
    (SAGITTAL, (6, -18, 8), 0.9),
    (CORONAL, (0, -60, 8), 0.8),
    (AXIAL, (0, -18, -36), 0.9),
)
HEAT = ((0, 0, 0), (40, 0, 160), (220, 30, 60), (255, 190, 0), (255, 255, 220))
MAX_SUVR = 3
REFERENCE_COLOUR = (0, 255, 120)
Panels = tuple[tuple[int, tuple[int, int, int], float], ...]


def regions_row(t1: Volume, labels: Volume, to_mni: np.ndarray, side: int) -> np.ndarray:
    """Outline the regions on the T1. The last three panels are close-ups of the hippocampi."""
    points = _points(REGION_PANELS, to_mni, side)
    pixels, colours = grey_pixels(_cut(t1, points)), np.zeros((LABEL_COUNT, 3), np.uint8)
    colours[numbers_in("grey")] = 90, 130, 255
    colours[numbers_in("structure")] = 90, 220, 120
    colours[own_regions()["meta_temporal"]] = 255, 110, 200
    colours[numbers_of("*_ventricle")] = 80, 220, 255
    colours[numbers_of("amygdala")] = 255, 130, 40
    colours[numbers_of("hippocampus")] = 255, 230, 0
    painted = colours[_cut(labels, points, nearest=True).astype(int)]
    edges = _edges(painted @ [1 << 16, 1 << 8, 1])
    pixels[edges] = painted[edges]
    pixels[:, ::side] = pixels[:, side - 1 :: side] = 0  # the close-ups would run together
    return pixels


def pet_row(
    t1: Volume, pet: Volume, reference: Volume, to_mni: np.ndarray, side: int
) -> np.ndarray:
    """Lay the PET over the T1, from SUVR 0 to `MAX_SUVR`, and outline its reference region."""
    points = _points(PET_PANELS, to_mni, side)
    pet = pet.with_data(np.nan_to_num(pet.data))
    level = sample(pet, reference.points(reference.data)).mean() if reference.data.any() else 0
    suvr, stops = _cut(pet, points) / (level or np.inf), np.linspace(0, MAX_SUVR, len(HEAT))
    heat = np.stack([np.interp(suvr, stops, channel) for channel in zip(*HEAT, strict=True)], -1)
    pixels = (0.4 * grey_pixels(_cut(t1, points)) + 0.6 * heat).astype(np.uint8)
    pixels[_edges(_cut(reference, points) > 0.5)] = REFERENCE_COLOUR
    return pixels


def _points(panels: Panels, to_mni: np.ndarray, side: int) -> np.ndarray:
    steps = np.arange(side) - side / 2
    planes = [
        plane_points(axis, centre[axis], [middle + mm * steps for middle in centre])
        for axis, centre, mm in panels
    ]
    return move_points(np.linalg.inv(to_mni), np.hstack(planes))


def _cut(volume: Volume, points: np.ndarray, nearest: bool = False) -> np.ndarray:
    return sample(volume, points.reshape(-1, 3), nearest).reshape(points.shape[:2])


def _edges(regions: np.ndarray) -> np.ndarray:
    """Mark the pixels of each region that touch another."""
    differs = [regions != np.roll(regions, by, axis) for by in (1, -1) for axis in (0, 1)]
    return np.logical_or.reduce(differs) & (regions != 0)
