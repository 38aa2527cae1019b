"""Brain extraction with FreeSurfer's SynthStrip."""

import tempfile
from pathlib import Path

import numpy as np

from alzfuse.imaging.engines.programs import run_program, synthstrip_weights
from alzfuse.imaging.volume import Volume, load_volume, save_volume


def extract_brain(t1: Volume) -> np.ndarray:
    """Return the brain mask of a conformed T1."""
    with tempfile.TemporaryDirectory() as scratch:
        head, mask = Path(scratch, "head.nii.gz"), Path(scratch, "mask.nii.gz")
        save_volume(head, t1)
        run_program("mri_synthstrip", "-i", head, "-m", mask, "--model", synthstrip_weights())
        return load_volume(mask).data > 0
