"""One synthetic person's scans, under the names that ADNI's image archive gives them."""

import shutil
from datetime import date, timedelta
from pathlib import Path

import nibabel as nib
import numpy as np

from alzfuse.core.files import write_json
from alzfuse.imaging.volume import Volume, move_points
from alzfuse.simulate.head import CENTRE, build_head
from alzfuse.simulate.people import Person
from alzfuse.simulate.scanner import acquire_pet, acquire_t1, empty_grid, random_pose

T1_SERIES = "Accelerated_Sagittal_MPRAGE"
PET_SERIES = "AV1451_Co-registered_Dynamic"
AMYLOID_SERIES = "AV45_Co-registered_Dynamic"
ORIENTATIONS = ("RAS", "LAS", "ASL", "PIR", "LPS")
FRAMES = 3


def write_scans(folder: Path, person: Person) -> None:
    """Write a person's scans, and in `.truth` each visit's true matrices, which no reader uses."""
    random = np.random.default_rng(person.seed)
    size = random.normal(0.90 if person.female else 0.94, 0.015) + random.normal(0, 0.015, 3)
    truth = []
    for index, day in enumerate(map(date.fromisoformat, person.visits)):
        t1, uptake = build_head(person.seed, person.atrophy + 0.1 * index, person.tau + 0.1 * index)
        mni_to_t1 = random_pose(random, 12, 15) @ np.diag([*size, 1])
        mni_to_pet = random_pose(random, 10, 40) @ mni_to_t1
        t1_grid = empty_grid(move_points(mni_to_t1, CENTRE), (96, 120, 112), 2)
        t1_scan = acquire_t1(t1.moved(mni_to_t1), t1_grid, random)
        pet_grid = empty_grid(
            move_points(mni_to_pet, CENTRE + np.array([0, 0, 8])), (88, 96, 76), 2.4
        )
        count = FRAMES if random.random() < 0.2 else 1
        motions = [
            random_pose(random, 0.5, 1) if i != count // 2 else np.eye(4) for i in range(count)
        ]
        frames = [
            acquire_pet(uptake.moved(mni_to_pet @ motion), pet_grid, random, 6, 0.06 * count**0.5)
            for motion in motions
        ]
        image_id = 100_000 + 10 * person.number + 2 * index
        t1_day = day - timedelta(days=int(random.integers(45)))
        _save(_path(folder, person, "MR", T1_SERIES, t1_day, image_id), [t1_scan], random)
        _save(pet := _path(folder, person, "PT", PET_SERIES, day, image_id + 1), frames, random)
        if not person.has_tau_pet:  # made all the same, so that later draws stay as they are
            shutil.rmtree(pet.parents[2])
        if person.amyloid_pet is not None:
            _write_amyloid(folder, person, index, mni_to_pet, pet_grid)
        pet_to_t1 = mni_to_t1 @ np.linalg.inv(mni_to_pet)
        truth.append(
            {"t1_to_mni": np.linalg.inv(mni_to_t1).tolist(), "pet_to_t1": pet_to_t1.tolist()}
        )
    write_json(folder / ".truth" / f"{person.ptid}.json", truth)


def _write_amyloid(
    folder: Path, person: Person, visit: int, mni_to_pet: np.ndarray, grid: Volume
) -> None:
    random = np.random.default_rng([person.seed, visit])
    _, uptake = build_head(person.seed, person.atrophy + 0.1 * visit, 0, person.amyloid_pet)
    scan = acquire_pet(uptake.moved(random_pose(random, 5, 8) @ mni_to_pet), grid, random, 6, 0.06)
    day = date.fromisoformat(person.visits[visit]) - timedelta(days=int(random.integers(1, 30)))
    image_id = 500_000 + 10 * person.number + visit
    _save(_path(folder, person, "PT", AMYLOID_SERIES, day, image_id), [scan], random)


def _path(folder: Path, person: Person, kind: str, series: str, day: date, image_id: int) -> Path:
    name = (
        f"ADNI_{person.ptid}_{kind}_{series}_br_raw_{day:%Y%m%d}120000000_1_S{image_id}_I{image_id}"
    )
    return folder / "ADNI" / person.ptid / series / f"{day}_12_00_00.0/I{image_id}/{name}.nii"


def _save(path: Path, frames: list[Volume], random: np.random.Generator) -> None:
    """As integers with the scanner's own gain and order of axes."""
    data = np.stack([frame.data for frame in frames], axis=-1).squeeze() * random.uniform(400, 4000)
    image = nib.Nifti1Image(np.rint(data).astype(np.int16), frames[0].affine)
    order = nib.orientations.axcodes2ornt(tuple(random.choice(ORIENTATIONS)))
    image = image.as_reoriented(
        nib.orientations.ornt_transform(nib.io_orientation(np.eye(4)), order)
    )
    image.header["descrip"] = b"synthetic"
    path.parent.mkdir(parents=True)
    nib.save(image, path)
