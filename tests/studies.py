"""Making and driving studies as a user does: through the commands."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml import YAML

BIN = Path(sys.executable).parent
CHECKOUT = Path(__file__).parents[1]


def environment(**more):
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "DVC_ROOT")}
    return inherited | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | more


def run(folder, *words, check=True, **more):
    """The command's output and errors as one text."""
    done = subprocess.run(
        [str(word) for word in words],
        cwd=folder,
        env=environment(**more),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "Traceback" not in done.stdout, done.stdout
    assert (done.returncode == 0) == check, done.stdout
    return done.stdout


def stages_run(output):
    return re.findall(r"Running stage '(.+?)'", output)


@contextmanager
def editing_params(study):
    yaml, file = YAML(), study / "params.yaml"
    params = yaml.load(file)
    yield params
    yaml.dump(params, file)


def commit(study):
    run(study, "git", "add", "-A")
    run(study, "git", "commit", "-m", "Results")


def copy_study(study, target):
    shutil.copytree(study, target, symlinks=True)
    return target


def make_small_study(study):
    """Eighteen people and the demo's four branches, each barely trained."""
    run(study.parent, "alzfuse", "init", study, "--preset", "demo")
    with editing_params(study) as params:
        params["synthetic"].update(subjects=18, seed=2)
        params["folds"].update(k=2, inner=2)
        for name in ("mri", "pet", "hier"):
            params["branches"][name]["training"].update(epochs=3, least_epochs=1)
        params["explain"]["occluded"] = 2
        params["evaluate"]["replicates"] = 200
    run(study, "dvc", "repro")
    commit(study)
