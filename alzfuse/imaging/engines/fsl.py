"""FAST and FLIRT. FSL's scaled-voxel coordinates stay inside this file."""

import tempfile
from pathlib import Path

import numpy as np

from alzfuse.imaging.engines.programs import run_program
from alzfuse.imaging.volume import Volume, load_volume, save_volume


def fast_field(t1: Volume, mask: np.ndarray) -> Volume:
    """Estimate the bias field of the extracted brain with FAST."""
    with tempfile.TemporaryDirectory() as scratch:
        brain = Path(scratch, "brain.nii.gz")
        save_volume(brain, t1.with_data(t1.data * mask))
        run_program("fast", "-t", "1", "-b", "--nopve", "-o", Path(scratch, "fast"), brain)
        return t1.with_data(load_volume(Path(scratch, "fast_bias.nii.gz")).data)


def register(moving: Volume, fixed: Volume, rigid: bool) -> np.ndarray:
    """Fit the matrix from `moving`'s space to `fixed`'s. A rigid fit is between modalities."""
    with tempfile.TemporaryDirectory() as scratch:
        source, reference = Path(scratch, "moving.nii.gz"), Path(scratch, "fixed.nii.gz")
        matrix = Path(scratch, "flirt.mat")
        save_volume(source, moving)
        save_volume(reference, fixed)
        cost = ("-dof", "6", "-cost", "normmi") if rigid else ("-dof", "12", "-cost", "corratio")
        run_program("flirt", "-in", source, "-ref", reference, "-omat", matrix, *cost)
        return read_matrix(matrix, source, reference)


def read_matrix(matrix: Path, source: Path, reference: Path) -> np.ndarray:
    """Read a FLIRT matrix between two image files as one between their spaces, in RAS mm."""
    from fsl.data.image import Image
    from fsl.transform.flirt import fromFlirt

    return fromFlirt(
        np.loadtxt(matrix), Image(str(source)), Image(str(reference)), "world", "world"
    )
