"""One person's scans to MNI152, with no study: `alzfuse.preprocess` and its command."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

from alzfuse.cohort.pet_measures import PetMeasure
from alzfuse.cohort.scan_settings import ScanSettings, TimingSettings
from alzfuse.core.files import link, read_json, write_csv, write_json
from alzfuse.core.one_thread import on_one_thread
from alzfuse.core.output_folder import OutputFolder
from alzfuse.core.settings import parse_settings
from alzfuse.imaging.engines.programs import program_digests
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.steps.files import LABELS_FILE

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from nibabel import Nifti1Image
    from nibabel.spatialimages import SpatialImage

    from alzfuse.imaging.steps.inputs import RawScan

Image: TypeAlias = "str | os.PathLike[str] | SpatialImage"
Done: TypeAlias = "tuple[Path, pd.DataFrame | None]"  # a visit's folder, and its anatomy
STEP_FILES = (
    *("t1_native.nii.gz", "t1_mni.nii.gz", "mask_mni.nii.gz", "t1_to_mni.txt"),
    *("pet_mni.nii.gz", "pet_to_t1.txt", "qc.png", LABELS_FILE),
)
FILES = (*STEP_FILES, "regions.csv", "anatomy.csv", "qc.json")


@dataclass(frozen=True, eq=False)
class Preprocessed:
    """One person's aligned scans, regional features and QC, all in memory.

    Attributes:
        passed: Whether every QC measure that can exclude a scan is within its default limit.
        problems: Why QC failed.
        flags: What deserves a look, but fails no scan.
        qc: The QC measures, by name. `reference_uptake` divides `pet_mni` into SUVR.
        anatomy: A row per region of the person's own, with `volume_ml`, `suvr` and `suvr_pvc`.
            None without a warp.
        labels_native: Those regions on the grid of `t1_native`, in FreeSurfer's numbers.
        regions: A row per modality and region of the affine atlas, with a column per feature.
        t1_native: The whole head, face included, in 1 mm voxels along the T1's own axes.
        t1_mni: The bias-corrected brain on FSL's 1 mm MNI152 grid.
        mask_mni: The brain mask on that grid.
        pet_mni: The masked PET on that grid, in its own units. None without a PET.
        t1_to_mni: The 4 x 4 matrix from the T1's space to MNI152, in RAS mm.
        pet_to_t1: The same from the PET's space to the T1's. None without a PET.
        picture: The QC picture, as the bytes of a PNG file.
    """

    passed: bool
    problems: list[str]
    flags: list[str]
    qc: dict[str, Any] = field(repr=False)
    anatomy: "pd.DataFrame | None" = field(repr=False)
    labels_native: "Nifti1Image | None" = field(repr=False)
    regions: "pd.DataFrame" = field(repr=False)
    t1_native: "Nifti1Image" = field(repr=False)
    t1_mni: "Nifti1Image" = field(repr=False)
    mask_mni: "Nifti1Image" = field(repr=False)
    pet_mni: "Nifti1Image | None" = field(repr=False)
    t1_to_mni: "np.ndarray" = field(repr=False)
    pet_to_t1: "np.ndarray | None" = field(repr=False)
    picture: bytes = field(repr=False)


def preprocess(
    t1: Image,
    pet: "Image | None" = None,
    *,
    out: str | os.PathLike[str] | None = None,
    extract: str = "deepbet",
    bias: str = "n4",
    register: str = "torch",
    warp: str | None = "torch",
    reference: str = "inferior_cerebellum",
    pet_fwhm: float | None = None,
    pet_minutes: tuple[float, float] | None = None,
    pet_start_minutes: float | None = None,
    pet_milliseconds: bool = False,
) -> Preprocessed:
    """Align one person's T1 and PET to MNI152, measure their regions and judge their quality.

    Scans that fail QC are still returned, so look at `passed`. The work runs on one thread, as a
    study's does, so the results are the same.

    Args:
        t1: A nibabel image, or the path of a NIfTI or MGZ file, a folder with one DICOM series
            or an enhanced DICOM file.
        pet: The same person's PET, static or dynamic, in any of those forms. Its frame timing is
            read from DICOM, or from the JSON sidecar of the file that it names or was loaded
            from. Frames without timing count equally.
        out: A folder for the files of `alzfuse preprocess`. Only those of an earlier run are
            replaced. Without it, the work is done in a temporary folder and nothing stays on disk.
        extract: The engine of brain extraction: `deepbet` or `synthstrip`.
        bias: The engine of bias correction: `n4` or `fast`.
        register: The engine of registration: `torch`, `ants` or `flirt`.
        warp: The engine of the warp that finds the person's own regions: `torch`, `coarse` or
            `ants`. None skips it, as does one of OASIS-1's pre-aligned volumes.
        reference: The reference region of SUVR in `anatomy`: `inferior_cerebellum`,
            `whole_cerebellum`, `cerebellar_grey` or `pons`.
        pet_fwhm: The PET's resolution in mm. With it, `suvr_pvc` is corrected for partial volume.
        pet_minutes: The window within which frames are averaged, in minutes after injection.
        pet_start_minutes: The minutes from injection to the first frame, where the files lack
            them or have them wrong.
        pet_milliseconds: Whether to convert a sidecar whose times are in milliseconds.

    Raises:
        InputError: If a scan cannot be processed, an option is wrong, or `out` holds other files
            of the same names. Nothing is written then.
    """
    engines = {"extract": extract, "bias": bias, "register": register, "warp": warp}
    settings = parse_settings(PreprocessSettings, engines)
    program_digests(settings)
    timing = {
        "pet_minutes": pet_minutes,
        "pet_start_minutes": pet_start_minutes,
        "pet_milliseconds": pet_milliseconds,
    }
    parse_settings(TimingSettings, timing)
    given = parse_settings(ScanSettings, {"reference": reference, "pet_fwhm": pet_fwhm})
    measure = PetMeasure(reference=reference, fwhm=given.pet_fwhm)
    images = {"t1": t1} | ({} if pet is None else {"pet": pet})
    if out is None:
        with _processed(images, settings, timing, measure, within=None) as (visit, anatomy):
            return _read(visit, anatomy)

    from alzfuse.imaging.io.given import source_path

    files = [path for path in map(source_path, images.values()) if path and path.exists()]
    inputs = dict.fromkeys(files, "a scan that was given")
    folder = OutputFolder(Path(out), "preprocess", FILES, inputs, private=True)
    folder.check(FILES)  # the PET's too: another person's must not stay beside this T1
    with (
        folder.writing() as made,
        _processed(images, settings, timing, measure, within=made) as done,
    ):
        visit, result = done[0], _read(*done)
        for name in STEP_FILES:
            if (visit / name).exists():
                link(visit / name, made / name)
        write_csv(made / "regions.csv", result.regions, "%.7g")
        if result.anatomy is not None:
            write_csv(made / "anatomy.csv", result.anatomy, "%.7g")
        verdict = {"passed": result.passed, "problems": result.problems, "flags": result.flags}
        write_json(made / "qc.json", verdict | result.qc)
    return result


@contextmanager
def _processed(
    images: dict[str, Image],
    settings: PreprocessSettings,
    timing: dict[str, Any],
    measure: PetMeasure,
    within: Path | None,
) -> Iterator[Done]:
    """Process the scans in a cache that is deleted afterwards, since it holds the face."""
    from alzfuse.cohort.readers.single_scan import pet_at, scan_at
    from alzfuse.imaging.io.given import as_file
    from alzfuse.imaging.steps.inputs import RawScan
    from alzfuse.imaging.volume import ScanError

    with TemporaryDirectory(prefix="alzfuse-", dir=within) as scratch:
        scans = {}
        for name, image in images.items():
            path = as_file(image, name, Path(scratch, name))
            root, scan = pet_at(path, **timing) if name == "pet" else scan_at(path)
            scans[name] = RawScan(root, scan, digest=name)  # the cache sees no other scan
        visit, anatomy = on_one_thread(
            partial(_run_steps, scans, settings, measure, Path(scratch, "cache"))
        )
        if "error" in (numbers := read_json(visit / "qc.json")):
            raise ScanError(numbers["error"], numbers["detail"])
        yield visit, anatomy


def _run_steps(
    scans: "dict[str, RawScan]", settings: PreprocessSettings, measure: PetMeasure, scratch: Path
) -> Done:
    from alzfuse.core.cache import Cache, Task
    from alzfuse.imaging.own_features import anatomy_table, has_anatomy, own_features
    from alzfuse.imaging.visit import preprocess_visits

    def run(tasks: Mapping[str, Task], what: str) -> dict[str, Path]:
        return {name: Cache(scratch).run(task) for name, task in tasks.items()}

    pets = {"pet": measure} if "pet" in scans else {}
    visit = preprocess_visits({"visit": scans}, settings, run, pets, whole_head=True)["visit"]
    measurable = has_anatomy(visit) and "error" not in read_json(visit / "qc.json")
    return visit, anatomy_table(own_features(visit, pets)) if measurable else None


def _read(visit: Path, anatomy: "pd.DataFrame | None") -> Preprocessed:
    from alzfuse.imaging.qc.verdict import QcSettings, judge
    from alzfuse.imaging.regions import visit_regions
    from alzfuse.imaging.steps.record import Record
    from alzfuse.imaging.volume import load_image

    numbers = read_json(visit / "qc.json")
    verdict, has_pet = judge(numbers, QcSettings()), (visit / "pet_mni.nii.gz").exists()
    t1_to_mni = Record.load(visit, "t1").matrix
    assert t1_to_mni is not None
    return Preprocessed(
        passed=not verdict.problems,
        problems=verdict.problems,
        flags=verdict.flags,
        qc=numbers,
        anatomy=anatomy,
        labels_native=None if anatomy is None else load_image(visit / LABELS_FILE),
        regions=visit_regions(visit, has_pet),
        t1_native=load_image(visit / "t1_native.nii.gz"),
        t1_mni=load_image(visit / "t1_mni.nii.gz"),
        mask_mni=load_image(visit / "mask_mni.nii.gz"),
        pet_mni=load_image(visit / "pet_mni.nii.gz") if has_pet else None,
        t1_to_mni=t1_to_mni,
        pet_to_t1=Record.load(visit, "pet").matrix if has_pet else None,
        picture=(visit / "qc.png").read_bytes(),
    )
