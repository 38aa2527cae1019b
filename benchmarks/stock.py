"""The stock recipe: deepbet, N4, ANTs and nilearn, each with its defaults. And greedy's affine."""

import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ants
import nibabel as nib
import numpy as np
from deepbet.bet import BrainExtraction
from nilearn.maskers import NiftiLabelsMasker
from picsl_greedy import Greedy3D

from alzfuse.core.cache import Task
from alzfuse.core.files import file_digest, write_json
from alzfuse.core.keys import Stored
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.engines.ants import read_matrix
from alzfuse.imaging.volume import save_volume
from benchmarks.heads import (
    Head,
    Scheme,
    read_volume,
    structure_dice,
    white_matter_variation,
    with_bias,
)


class Stock:
    """Works on files in `folder`. What all people share is set up once, outside any timing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        atlas = load_atlas()
        labels = np.zeros(atlas.template.data.shape, np.int16)
        for number, (name, voxels) in enumerate(atlas.regions.items(), 1):
            if not name.startswith("macro_"):
                labels.flat[voxels] = number
        self.labels = nib.Nifti1Image(labels, atlas.template.affine)
        save_volume(folder / "template.nii.gz", atlas.template)
        self.template = ants.image_read(self.file("template"))
        self.extractor = BrainExtraction(no_gpu=True)
        ants.config._random_seed = 1

    def file(self, name: str) -> str:
        return str(self.folder / f"{name}.nii.gz")

    def brain(self, t1: Path) -> Any:
        self.extractor.run(str(t1), brain_path=self.file("brain"))
        corrected = ants.n4_bias_field_correction(ants.image_read(self.file("brain")))
        ants.image_write(corrected, self.file("brain"))
        return corrected

    def register(self, moving: Any, fixed: Any, kind: str) -> str:
        prefix = str(self.folder / kind)
        return ants.registration(fixed, moving, kind, outprefix=prefix)["fwdtransforms"][0]

    def affine(self, t1: Path) -> np.ndarray:
        return read_matrix(self.register(self.brain(t1), self.template, "Affine"))

    def person(self, t1: Path, pet: Path) -> dict[str, float]:
        """From files to region features. Returns each step's CPU seconds."""
        marks = {"start": time.process_time()}
        brain, uptake = self.brain(t1), ants.image_read(str(pet))
        marks["deepbet and N4"] = time.process_time()
        affine = self.register(brain, self.template, "Affine")
        marks["Affine"] = time.process_time()
        ants.registration(
            self.template, brain, "SyNOnly", affine, outprefix=str(self.folder / "SyN")
        )
        marks["SyN"] = time.process_time()
        rigid = self.register(uptake, brain, "Rigid")
        marks["Rigid"] = time.process_time()
        for image, transforms in ((brain, [affine]), (uptake, [affine, rigid])):
            ants.image_write(
                ants.apply_transforms(self.template, image, transforms), self.file("mni")
            )
            for strategy in ("mean", "median", "standard_deviation"):
                NiftiLabelsMasker(self.labels, strategy=strategy).fit_transform(self.file("mni"))
        marks["resampling and regions"] = time.process_time()
        return dict(zip(list(marks)[1:], np.diff(list(marks.values())), strict=True))

    def greedy_affine(self, metric: str) -> np.ndarray:
        """Of the brain that was last extracted."""
        matrix = self.folder / "greedy.mat"
        images = f"-i {self.file('template')} {self.file('brain')}"
        options = f"-a -dof 12 -ia-image-centers -n 100x50x10 -m {metric} -threads 1 -V 0"
        Greedy3D().execute(f"{images} {options} -o {matrix}")
        return np.linalg.inv(np.loadtxt(matrix))


def _score(
    folder: Path,
    head_file: Stored,
    labels_file: Stored,
    scheme: Scheme,
    seed: int,
    versions: list[str],
) -> None:
    """The recipe's accuracy on one head. It is seeded, so the benchmark may keep it in a cache."""
    head = Head(head_file.path, labels_file.path, scheme)
    with tempfile.TemporaryDirectory() as scratch:
        stock, t1 = Stock(Path(scratch)), Path(scratch, "t1.nii.gz")
        save_volume(t1, with_bias(head.t1(), seed))
        stock.brain(t1)
        variation = white_matter_variation(head, read_volume(Path(stock.file("brain"))))
        save_volume(t1, head.t1())
        scores = {"variation": variation, "dice": structure_dice(head, stock.affine(t1))}
    write_json(folder / "scores.json", scores)


def stock_task(head: Head, seed: int) -> Task:
    files = (Stored(file, file_digest(file)) for file in (head.t1_file, head.labels_file))
    versions = [version(name) for name in ("antspyx", "deepbet")]
    return Task(_score, *files, head.scheme, seed, versions)
