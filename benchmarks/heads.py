"""Real labelled heads, and PET simulated on their labels. Tests use these too."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing, binary_erosion, binary_fill_holes, distance_transform_edt

from alzfuse.cohort.readers.single_scan import scan_at
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.io import reader
from alzfuse.imaging.resample import resample
from alzfuse.imaging.volume import Volume, move_points
from alzfuse.simulate.scanner import acquire_pet, empty_grid, random_pose, smooth_noise

STRUCTURES = [
    f"{side}_{name}"
    for name in ("hippocampus", "amygdala", "thalamus", "putamen")
    for side in ("left", "right")
]


@dataclass(frozen=True)
class Scheme:
    """Label numbers. `temporal` is the meta-temporal region, where the scheme has its parts."""

    structures: tuple[int, ...]
    white: tuple[int, ...]
    csf: tuple[int, ...]
    temporal: tuple[int, ...]
    ventricles: tuple[int, ...]
    hindbrain: tuple[int, ...]


MUSE = Scheme(
    structures=(48, 47, 32, 31, 60, 59, 58, 57),
    white=(35, 40, 41, *range(81, 96)),
    csf=(1, 4, 11, 46, 49, 50, 51, 52),
    temporal=(31, 32, 116, 117, 122, 123, 132, 133, 154, 155, 170, 171),
    ventricles=(49, 50, 51, 52),
    hindbrain=(35, 38, 39, 40, 41, 71, 72, 73),
)
ASEG = Scheme(
    structures=(17, 53, 18, 54, 10, 49, 12, 51),
    white=(2, 41, 7, 46, 16, *range(251, 256)),
    csf=(4, 5, 14, 15, 24, 43, 44),
    temporal=(18, 54),
    ventricles=(4, 5, 43, 44),
    hindbrain=(7, 8, 16, 46, 47),
)


@dataclass(frozen=True)
class Head:
    t1_file: Path
    labels_file: Path
    scheme: Scheme

    def t1(self) -> Volume:
        return read_volume(self.t1_file)

    def labels(self) -> Volume:
        return read_volume(self.labels_file)


def read_volume(path: Path) -> Volume:
    return reader.read_volume(*scan_at(path))


def coarse_heads(data: Path) -> list[Head]:
    """IXI, at 2 mm."""
    files = sorted(data.glob("ixi/*.nii.gz"))
    return [Head(file, file.parent / "labels" / file.name, MUSE) for file in files]


def fine_heads(data: Path) -> list[Head]:
    """Defaced, at 1 mm."""
    files = sorted(data.glob("t1/*_T1.mgz"))
    return [Head(file, file.with_name(file.name.replace("T1", "aseg")), ASEG) for file in files]


def structure_dice(head: Head, to_mni: np.ndarray) -> float:
    """Mean Dice of the head's own eight structures with Harvard-Oxford's."""
    atlas = load_atlas()
    labels = resample(head.labels().moved(to_mni), atlas.template, nearest=True).data.ravel()
    scores = []
    for name, number in zip(STRUCTURES, head.scheme.structures, strict=True):
        own, voxels = labels == number, atlas.regions[name]
        scores.append(2 * own[voxels].sum() / (own.sum() + len(voxels)))
    return float(np.mean(scores))


def white_matter_variation(head: Head, corrected: Volume) -> float:
    """The coefficient of variation within the eroded white matter."""
    labels = head.labels()
    white = binary_erosion(np.isin(labels.data, head.scheme.white))
    values = resample(corrected, labels, where=white).data[white]
    return float(values[values > 0].std() / values[values > 0].mean())


def with_bias(t1: Volume, seed: int) -> Volume:
    """A smooth field that runs from 0.7 to 1.3 within the head."""
    field = smooth_noise(np.random.default_rng(seed), t1.data.shape, 3)
    inside = field[t1.data > t1.data.mean()]
    field = np.clip((field - inside.min()) / np.ptp(inside), -0.2, 1.2)
    return t1.with_data(t1.data * (0.7 + 0.6 * field))


def uptake_on(head: Head, random: np.random.Generator, temporal: float) -> Volume:
    """A patchy cortex near one, any white matter level, and up to strong skull and scalp."""
    labels, t1 = head.labels(), head.t1()
    brain = labels.data > 0
    patches = random.uniform(0, 0.3) * smooth_noise(random, brain.shape, 12)
    uptake = np.where(labels.data >= 100, np.exp(patches), 1)  # the cortex, in MUSE's numbers
    uptake[np.isin(labels.data, head.scheme.white)] = random.uniform(0.7, 1.4)
    uptake[np.isin(labels.data, head.scheme.csf)] = 0.15
    uptake[np.isin(labels.data, head.scheme.temporal)] = temporal
    depth = distance_transform_edt(~brain, sampling=labels.spacing)
    flesh = t1.data > 0.25 * np.median(t1.data[brain])
    around = np.where(depth < 8, random.uniform(0.2, 2), flesh * random.uniform(0.3, 1.5))
    around *= np.exp(0.3 * smooth_noise(random, brain.shape, 6))
    return labels.with_data(np.where(brain, uptake, around).astype(np.float32))


def uniform_uptake(head: Head) -> Volume:
    t1, brain = head.t1(), head.labels().data > 0
    inside = binary_closing(brain | (t1.data > 0.15 * np.median(t1.data[brain])), iterations=4)
    return t1.with_data(binary_fill_holes(inside | brain).astype(np.float32))


def scan_pet(head: Head, uptake: Volume, random: np.random.Generator) -> tuple[Volume, np.ndarray]:
    """A PET with up to 25 degrees and 150 mm between it and the T1, and its true matrix."""
    labels = head.labels()
    t1_to_pet = random_pose(random, 25, 87)
    centre = move_points(t1_to_pet, labels.with_data(labels.data > 0).centre_of_mass())
    grid = empty_grid(centre + random.uniform(-6, 6, 3), (128, 128, 90), 2)
    pet = acquire_pet(uptake.moved(t1_to_pet), grid, random, random.uniform(6, 8), noise=0.12)
    gain = np.float32(10 ** random.uniform(-6, 5))
    return pet.with_data(pet.data * gain), np.linalg.inv(t1_to_pet)
