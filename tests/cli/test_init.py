"""`alzfuse init`, from the checkout and from real installations."""

import os
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from click.testing import CliRunner

from alzfuse import __version__
from alzfuse.cli.main import commands
from alzfuse.study.template import preset_file, preset_names
from tests.pipeline.tables import contents, write_download
from tests.studies import BIN, CHECKOUT, commit, run, stages_run
from tests.study.conftest import start_own_study
from tests.study.test_own_models import check_predictions_are_the_mean_of_the_fold_models


def alzfuse(*words, succeeds=True):
    result = CliRunner().invoke(commands, [str(word) for word in words], catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


@pytest.fixture(autouse=True)
def a_user_whom_git_does_not_know(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def study(tmp_path, monkeypatch):
    alzfuse("init", tmp_path / "my study", "--preset", "demo")
    monkeypatch.chdir(tmp_path / "my study")
    return tmp_path / "my study"


def tracked(study):
    return run(study, "git", "ls-files").splitlines()


@pytest.mark.parametrize("preset", preset_names())
def test_a_study_is_a_committed_repository_without_results(tmp_path, preset):
    study = tmp_path / "study"
    data = () if preset == "demo" else ("--data", write_download(tmp_path / "download"))
    alzfuse("init", study, "--preset", preset, *data)
    assert not run(study, "git", "status", "--porcelain")
    assert len(tracked(study)) <= 25 and not [name for name in tracked(study) if ".py" in name]
    assert (study / "params.yaml").read_bytes() == preset_file(preset).read_bytes()
    assert (study / ".dvc/config").read_bytes() == (CHECKOUT / ".dvc/config").read_bytes()
    assert (study / "data/raw/manifest.csv").exists() == bool(data)


def test_init_refuses_what_would_harm_data(tmp_path):
    download = write_download(tmp_path / "download")
    before = contents(tmp_path)
    for words, message in (
        ((tmp_path / "new", "--preset", "demo", "--data", download), "makes its own data"),
        ((tmp_path / "new",), "give your download as --data"),
        ((download, "--preset", "adni"), "is not empty"),
        ((download / "study", "--preset", "adni", "--data", download), "inside the download"),
    ):
        assert message in alzfuse("init", *words, succeeds=False)
    assert contents(tmp_path) == before


def test_a_failed_init_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "git is not on PATH" in alzfuse(
        "init", tmp_path / "a", "--preset", "demo", succeeds=False
    )
    assert not list(tmp_path.rglob("*/*"))


def test_the_users_git_settings_drop_no_file_from_a_study(tmp_path, monkeypatch, study):
    (tmp_path / "ignore").write_text("*.html\n*.txt\n*.cfg\n")
    (tmp_path / "config").write_text(f"[core]\nexcludesFile = {tmp_path}/ignore\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    alzfuse("init", tmp_path / "other", "--preset", "demo")
    assert tracked(tmp_path / "other") == tracked(study)


def install(folder, requirement):
    """alzfuse alone in a new environment, which borrows our libraries but not our `.pth` files."""
    venv.create(folder)
    libraries = sysconfig.get_path("purelib")
    own = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (own / "borrowed.pth").write_text(libraries)
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(folder, folder / "bin/python", "-m", "pip", "install", *options, requirement)
    where = run(folder, folder / "bin/python", "-c", "import alzfuse; print(alzfuse.__file__)")
    assert Path(where).is_relative_to(own)
    return folder / "bin/alzfuse"


@pytest.fixture
def repository(tmp_path):
    """The checkout as it stands, committed elsewhere."""
    folder = tmp_path / "repository"
    names = run(CHECKOUT, "git", "ls-files", "--cached", "--others", "--exclude-standard")
    for name in names.splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes((CHECKOUT / name).read_bytes())
    run(folder, "git", "init")
    run(folder, "git", "add", "-A")
    run(folder, "git", "-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "-m", "All")
    return folder


def wheel_of(repository, *options):
    """Without options it is made from a source distribution, so both must hold every file."""
    run(repository, "python", "-m", "build", "--no-isolation", *options)
    return next(repository.glob("dist/*.whl"))


def files_of(study):
    """The pin differs, since only a checkout knows its commit."""
    return {name: "requirements" in name or (study / name).read_bytes() for name in tracked(study)}


def test_a_wheel_makes_the_same_study_as_the_checkout_and_holds_all_it_needs(repository, tmp_path):
    installed = install(tmp_path / "venv", wheel := wheel_of(repository))
    run(tmp_path, installed, "init", "from-wheel", "--preset", "adni")
    run(repository, "python", "-m", "alzfuse", "init", "../from-checkout", "--preset", "adni")
    assert files_of(tmp_path / "from-wheel") == files_of(tmp_path / "from-checkout")
    assert f"\nalzfuse=={__version__}\n" in (tmp_path / "from-wheel/requirements.txt").read_text()
    packed = {name.removeprefix("alzfuse/_pipeline/") for name in ZipFile(wheel).namelist()}
    assert set(run(repository, "git", "ls-files", "alzfuse", "stages").splitlines()) <= packed


@pytest.mark.slow
def test_own_models_run_from_a_wheel_survive_an_upgrade_from_a_git_url_and_export(
    repository, tmp_path
):
    first = install(tmp_path / "first", wheel_of(repository, "--wheel"))
    study = start_own_study(tmp_path / "study", write_download(tmp_path / "download"), first)
    clean = {"PATH": os.defpath}
    assert stages_run(run(study, BIN / "dvc", "repro", **clean))[-1] == "report"
    assert "No problems" in run(study, first, "check", **clean)
    commit(study)

    with (repository / "alzfuse/report/page.css").open("a") as style:
        style.write("/* newer */\n")
    run(repository, "python", "-m", "tests.revisions", "--raise", "stage.report")
    who = ("-c", "user.name=a", "-c", "user.email=a@localhost")
    run(repository, "git", *who, "commit", "-am", "+")
    second = install(tmp_path / "second", f"git+{repository.as_uri()}")
    plugins = contents(study / "plugins")
    assert "\n- report: stage.report r" in run(study, second, "upgrade", **clean)
    assert contents(study / "plugins") == plugins
    head = run(repository, "git", "rev-parse", "HEAD").strip()
    assert f"git+{repository.as_uri()}@{head}" in (study / "requirements.txt").read_text()
    assert stages_run(run(study, BIN / "dvc", "repro", **clean)) == ["source", "report"]
    assert "/* newer */" in (study / "metrics/report.html").read_text()

    run(study, second, "export", "../model", "--allow-training-rows", **clean)
    person = ("--age", 74, "--sex", "F", "--plasma", "ptau217=1.7", "--out", "out")
    run(tmp_path, second, "predict", "--model", "model", *person, "--trust-code", **clean)
    table = pd.read_csv(tmp_path / "out/predictions.csv")
    check_predictions_are_the_mean_of_the_fold_models(study, table)
