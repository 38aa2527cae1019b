"""Real stages inside the built images. See docs/containers.md."""

import json
import os
import shutil

import pytest

from alzfuse.core.files import write_text
from tests.pipeline.tables import computed, contents, forget, results
from tests.studies import CHECKOUT, copy_study, editing_params, run

RUNTIME = os.environ.get("ALZFUSE_TEST_RUNTIME")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not RUNTIME, reason="needs the images: set ALZFUSE_TEST_RUNTIME"),
]


def inside(folder, *words, **more):
    return run(folder, *words, ALZFUSE_RUNTIME=RUNTIME, **more)


def test_every_stage_leaves_the_native_lock(finished, fresh):
    assert computed(inside(fresh, "dvc", "repro")) == 21
    assert results(fresh) == results(finished)
    records = (json.loads(file.read_text()) for file in (fresh / "data/runs").iterdir())
    assert {record["runtime"] for record in records} == {RUNTIME}


def test_a_scan_and_a_network_leave_the_native_lock(small_study, tmp_path):
    study = copy_study(small_study, tmp_path / "study")
    shutil.copy(CHECKOUT / "docker/launch", study / "docker")
    visit = max(study.glob("data/preprocessed/*/entry.json"))
    forget(study, [visit, *study.glob("data/models/branches/pet/*/entry.json")])
    output = inside(study, "dvc", "repro")
    assert (computed(output, "visits"), computed(output)) == (1, 2)
    assert results(study) == results(small_study)


def test_commands_run_inside_and_raw_data_is_read_only(finished, tmp_path):
    launch, download = ("sh", CHECKOUT / "docker/launch"), (finished / "data/raw").resolve()
    inside(tmp_path, *launch, "alzfuse", "init", "study", "--preset", "adni", "--data", download)
    study, before = tmp_path / "study", contents(download)
    shutil.copyfile(finished / "params.yaml", study / "params.yaml")
    assert "No problems" in inside(study, "docker/launch", "alzfuse", "check")
    assert "already has" in inside(study, *launch, "alzfuse", "upgrade")

    write_text(study / "plugins/scribble.py", "open('data/raw/scribble', 'w')\n")
    with editing_params(study) as params:
        params["baselines"]["scribble"] = {"model": "plugins.scribble:Scribble"}
    output = inside(study, "docker/launch", "alzfuse", "check", check=False)
    assert "Read-only file system" in output
    assert contents(download) == before
