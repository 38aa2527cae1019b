"""What the launcher asks of an engine. The engines here only write down their arguments."""

import os
import shutil
import sys

import pytest

from tests.pipeline.processes import started, wait_until
from tests.studies import BIN, CHECKOUT, run

LAUNCH = ("sh", "docker/launch")
STAGE = ("alzfuse", "stage")
RECORDER = '#!/bin/sh\nprintf "%s\\n" "$@" > "$0.$1"\n[ "$1" != run ] || sleep "${BUSY:-0}"\n'


@pytest.fixture
def folder(tmp_path):
    """A study with spaces in its name, whose raw data is linked by way of another link."""
    study = tmp_path / "my study"
    for made in (study / "docker", study / "data", tmp_path / "disk/raw", tmp_path / "bin"):
        made.mkdir(parents=True)
    (study / "docker/launch").write_bytes((CHECKOUT / "docker/launch").read_bytes())
    (tmp_path / "mnt").symlink_to(tmp_path / "disk")
    (study / "data/raw").symlink_to(tmp_path / "mnt/raw")
    for program in ("docker", "apptainer", "nvidia-smi"):
        (tmp_path / "bin" / program).write_text(RECORDER)
        (tmp_path / "bin" / program).chmod(0o755)
    return study


def settings(folder, runtime="docker", **more):
    path = f"{folder.parent / 'bin'}{os.pathsep}{os.environ['PATH']}"
    cache = str(folder.parent / "cache")
    return {"PATH": path, "XDG_CACHE_HOME": cache, "ALZFUSE_RUNTIME": runtime} | more


def asked(folder, *words, runtime="docker", **more):
    run(folder, *LAUNCH, *words, **settings(folder, runtime, **more))
    verb = "run" if runtime == "docker" else "exec"
    return (folder.parent / f"bin/{runtime}.{verb}").read_text().splitlines()


def values(words, option):
    return [words[place + 1] for place, word in enumerate(words) if word == option]


def mounts(words, option="--volume"):
    return dict(mount.split(":")[1:] for mount in values(words, option))


@pytest.fixture(autouse=True)
def all_gpus(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_docker_runs_as_the_user_with_the_gpu_and_raw_data_read_only(folder, tmp_path):
    words = asked(folder, *STAGE, "train", "branches", ALZFUSE_WORKERS="3", OPENBLAS_CORETYPE="Zen")
    assert words[-7:] == ["python", "-P", "-m", *STAGE, "train", "branches"]
    assert {"alzfuse-train", "ALZFUSE_WORKERS=3", "PYTHONPATH="} <= set(words)
    assert "OPENBLAS_CORETYPE=Zen" in words
    assert values(words, "--user") == [f"{os.getuid()}:{os.getgid()}"]
    assert set(map(int, values(words, "--group-add"))) == {os.getgid(), *os.getgroups()}
    assert (values(words, "--gpus"), values(words, "--shm-size")) == (["all"], ["8g"])
    assert mounts(words) == {
        str(folder): "rw",
        f"{tmp_path}/disk/raw": "ro",
        f"{tmp_path}/mnt/raw": "ro",
        f"{tmp_path}/cache/alzfuse": "rw",
        f"{tmp_path}/cache/huggingface": "rw",
    }
    words = asked(folder, *STAGE, "preprocess", CUDA_VISIBLE_DEVICES="")
    assert "alzfuse-preprocess" in words and "--gpus" not in words


def test_apptainer_binds_raw_data_after_the_study_that_holds_it(folder):
    (folder / "data/raw").unlink()
    (folder / "data/raw").mkdir()
    words = asked(folder, *STAGE, "ingest", runtime="apptainer", ALZFUSE_PREPROCESS_IMAGE="a.sif")
    bound = list(mounts(words, "--bind").items())
    assert bound.index((str(folder), "rw")) < bound.index((f"{folder}/data/raw", "ro"))
    assert {"--nv", "--cleanenv", "a.sif"} <= set(words)


def test_inputs_are_read_only_and_outputs_are_left_for_the_command_to_make(folder, tmp_path):
    for made in ("disk/scans", "model", "results"):
        (tmp_path / made).mkdir()
    (tmp_path / "disk/scans/t1.nii").touch()
    given = ("--model", "../model", f"--t1={tmp_path}/mnt/scans/t1.nii", "--plasma", "a=1/2")
    words = asked(folder, "alzfuse", "predict", *given, "--out", f"{tmp_path}/results/new/one")
    assert words[-7:-2] == [*given[:2], f"--t1={tmp_path}/disk/scans/t1.nii", *given[3:]]
    assert words[-1] == f"{tmp_path}/results/new/one"
    expected = {"model": "ro", "disk/scans": "ro", "results": "rw"}
    assert {name: mounts(words)[f"{tmp_path}/{name}"] for name in expected} == expected
    assert not (tmp_path / "results/new").exists()


@pytest.mark.parametrize("words", [("export",), ("init", "--preset", "demo")])
def test_a_new_folder_is_made_through_its_parent(folder, tmp_path, words):
    assert mounts(asked(folder, "alzfuse", *words, "../new"))[str(tmp_path)] == "rw"


def test_the_container_is_killed_when_its_job_is(folder, tmp_path):
    with started(folder, *LAUNCH, *STAGE, "ingest", **settings(folder, BUSY="600")):
        wait_until(lambda: (tmp_path / "bin/docker.run").exists())
        wait_until(lambda: "stage\ningest" in (tmp_path / "bin/docker.run").read_text())
        assert not (tmp_path / "bin/docker.kill").exists()
        run(folder, "sleep", 0.5)
    name = values((tmp_path / "bin/docker.run").read_text().splitlines(), "--name")
    killed = tmp_path / "bin/docker.kill"
    wait_until(lambda: killed.exists() and killed.read_text().split()[1:] == name, seconds=10)


@pytest.mark.parametrize(
    ("runtime", "more", "message"),
    [
        ("podman", {}, "should be native, docker or apptainer"),
        ("apptainer", {}, "apptainer build"),
        ("docker", {"ALZFUSE_MOUNTS": "/no/such"}, "/no/such is not a folder"),
        ("native", {"ALZFUSE_PYTHON": "false"}, "pip install -r requirements.txt"),
    ],
)
def test_a_wrong_environment_is_named(folder, runtime, more, message):
    output = run(
        folder, *LAUNCH, *STAGE, "ingest", check=False, **settings(folder, runtime, **more)
    )
    assert message in output


def test_a_checkout_runs_its_own_code_and_not_the_installed(folder):
    (folder / "alzfuse").mkdir()
    (folder / "alzfuse/__init__.py").touch()
    (folder / "alzfuse/__main__.py").write_text("import sys; print('the copy', sys.executable)")
    (folder / ".interpreter").write_text(sys.executable)
    output = run(folder.parent, "sh", folder / "docker/launch", "alzfuse", PATH=os.defpath)
    assert output == f"the copy {sys.executable}\n"
    assert f"PYTHONPATH={folder}" in asked(folder, *STAGE, "ingest")


def test_a_study_runs_on_the_first_interpreter_that_has_alzfuse(folder):
    (folder / ".venv/bin").mkdir(parents=True)
    (folder / ".venv/bin/python").symlink_to(shutil.which("false"))
    (folder / ".interpreter").write_text(sys.executable)
    output = run(folder, *LAUNCH, "site", PATH=os.defpath)
    assert sys.prefix in output and str(folder) not in output


@pytest.mark.parametrize("kind", ["preprocess", "train"])
def test_dockerfiles_pass_hadolint(kind):
    assert not run(CHECKOUT, BIN / "hadolint", f"docker/{kind}.Dockerfile")
