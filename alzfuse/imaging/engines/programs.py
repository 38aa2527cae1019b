"""The programs behind the fusion paper's engines: finding them, and calling them."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest
from alzfuse.imaging.settings import PreprocessSettings

FSL = "install FSL and put $FSLDIR/bin on PATH"
KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL)  # the second through a wrapper script
PROGRAMS = {
    "synthstrip": ("mri_synthstrip", "install FreeSurfer 7.3 or later and set FREESURFER_HOME"),
    "fast": ("fast", FSL),
    "flirt": ("flirt", FSL),
}


def _chosen(settings: PreprocessSettings) -> dict[str, str]:
    engines = settings.model_dump(by_alias=True)
    return {step: engine for step, engine in engines.items() if engine in PROGRAMS}


def synthstrip_weights() -> Path:
    """Return where FreeSurfer keeps SynthStrip's weights."""
    return Path(os.environ.get("FREESURFER_HOME", "$FREESURFER_HOME")) / "models/synthstrip.1.pt"


def missing_programs(settings: PreprocessSettings) -> list[str]:
    """List, with its remedy, each chosen engine whose program or weights are missing."""
    problems = []
    for step, engine in _chosen(settings).items():
        program, remedy = PROGRAMS[engine]
        lacks = [] if shutil.which(program) else [f"the program {program}"]
        if engine == "synthstrip" and not synthstrip_weights().is_file():
            lacks.append(f"the weights {synthstrip_weights()}")
        if lacks:
            problems.append(
                f"preprocess.{step}: {engine} needs {' and '.join(lacks)}. Either {remedy}, "
                "or run with ALZFUSE_RUNTIME=docker once its images are built"
            )
    return problems


def program_digests(settings: PreprocessSettings) -> list[str]:
    """Hash the chosen engines' programs and weights for cache keys. Raises if any is missing."""
    if problems := missing_programs(settings):
        raise InputError("\n".join(problems))
    files = [Path(str(shutil.which(PROGRAMS[engine][0]))) for engine in _chosen(settings).values()]
    weights = [synthstrip_weights()] if settings.extract == "synthstrip" else []
    return [file_digest(file) for file in files + weights]


def run_program(*words: str | Path) -> None:
    """Run an external program. A failure stops the run, as it is seldom one scan's fault."""
    environment = os.environ | {"FSLOUTPUTTYPE": "NIFTI_GZ"}
    run = subprocess.run(words, env=environment, capture_output=True, text=True, errors="replace")
    if run.returncode in KILLED:
        raise MemoryError(f"{words[0]} was killed")
    if run.returncode:
        said = (run.stderr or run.stdout)[-1000:]
        raise InputError(f"{words[0]} ended with status {run.returncode}: {said}")
