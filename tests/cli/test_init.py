"""`alzfuse init` and `alzfuse upgrade`, from the checkout and from real installations."""

import os
import sysconfig
import venv
from pathlib import Path

import pytest
from click.testing import CliRunner

from alzfuse.cli.main import commands
from alzfuse.study.template import pipeline_paths, preset_file, preset_names
from tests.pipeline.tables import contents, start_table_study, write_download
from tests.studies import BIN, CHECKOUT, commit, run, stages_run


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
    expected = {*pipeline_paths(), "alzfuse", "params.yaml", "README.md", ".dvc"}
    assert {Path(name).parts[0] for name in tracked(study)} == expected
    assert (study / "params.yaml").read_bytes() == preset_file(preset).read_bytes()
    assert (study / ".dvc/config").read_bytes() == (CHECKOUT / ".dvc/config").read_bytes()
    assert (study / "data/raw/manifest.csv").exists() == bool(data)


def test_init_refuses_what_would_harm_data(tmp_path):
    download = write_download(tmp_path / "download")
    before = contents(tmp_path)
    for words, message in (
        ((tmp_path / "new", "--preset", "demo", "--data", download), "makes its own data"),
        ((download, "--preset", "adni"), "is not empty"),
        ((download / "study", "--preset", "adni", "--data", download), "inside the download"),
    ):
        assert message in alzfuse("init", *words, succeeds=False)
    assert contents(tmp_path) == before


def test_a_studys_own_copy_does_not_pass_its_params_off_as_the_demo(study):
    words = ("python", "-m", "alzfuse", "init", "../other", "--preset", "demo")
    assert "has no presets" in run(study, *words, check=False)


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


def test_upgrade_replaces_the_code_and_keeps_what_is_the_users(study):
    assert "already has" in alzfuse("upgrade")
    ignored = (study / ".gitignore").read_text()
    (study / ".gitignore").write_text(ignored.replace("/data/**\n", "") + "/notes\n")
    (study / "alzfuse/retired.py").touch()
    (study / "stages/folds.py").write_text("# an earlier version\n")
    own = {"params.yaml": "mine: 1\n", "dvc.lock": "schema: '2.0'\n", "data/source.json": "{}"}
    for name, text in own.items():
        (study / name).write_text(text)
    assert "would be lost" in alzfuse("upgrade", succeeds=False)
    assert (study / "alzfuse/retired.py").exists()

    commit(study)
    assert "Upgraded" in alzfuse("upgrade")
    assert not (study / "alzfuse/retired.py").exists()
    assert (study / "stages/folds.py").read_text() == (CHECKOUT / "stages/folds.py").read_text()
    assert {name: (study / name).read_text() for name in own} == own
    assert (study / ".gitignore").read_text() == f"{ignored}/notes\n"


def test_upgrade_keeps_a_study_from_losing_code_that_git_ignores(study):
    (study / "stages/mine.py").write_text("# not in git\n")
    (study / ".git/info/exclude").write_text("mine.py\n")
    assert "stages/mine.py" in alzfuse("upgrade", succeeds=False)


def test_upgrade_writes_through_no_link_and_loses_no_repository(study, tmp_path):
    (tmp_path / "Makefile").write_text("mine")
    (study / "Makefile").unlink()
    (study / "Makefile").symlink_to(tmp_path / "Makefile")
    commit(study)
    (study / "stages/.git").mkdir()
    assert "is a repository" in alzfuse("upgrade", succeeds=False)
    (study / "stages/.git").rmdir()
    (study / "stages/fit.partial.py").touch()
    assert "fit.partial.py" in alzfuse("upgrade", succeeds=False)
    commit(study)
    alzfuse("upgrade")
    assert (tmp_path / "Makefile").read_text() == "mine"


def test_upgrade_needs_a_study_and_another_installation(tmp_path, monkeypatch):
    for folder, message in ((tmp_path, "is not a study"), (CHECKOUT, "the study's own copy")):
        monkeypatch.chdir(folder)
        assert message in alzfuse("upgrade", succeeds=False)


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
    """A source distribution reformats setup.cfg."""
    return {name: name == "setup.cfg" or (study / name).read_bytes() for name in tracked(study)}


def test_a_wheel_makes_the_same_study_as_the_checkout(repository, tmp_path):
    installed = install(tmp_path / "venv", wheel_of(repository))
    run(tmp_path, installed, "init", "from-wheel", "--preset", "adni")
    run(repository, "python", "-m", "alzfuse", "init", "../from-checkout", "--preset", "adni")
    assert files_of(tmp_path / "from-wheel") == files_of(tmp_path / "from-checkout")


@pytest.mark.slow
def test_a_study_runs_from_a_wheel_and_is_upgraded_from_a_git_url(repository, tmp_path):
    first = install(tmp_path / "first", wheel_of(repository, "--wheel"))
    study = start_table_study(tmp_path / "study", write_download(tmp_path / "download"), first)
    clean = {"PATH": os.defpath}
    assert stages_run(run(study, BIN / "dvc", "repro", **clean))[-1] == "report"
    assert "No problems" in run(study, first, "check", **clean)
    commit(study)

    with (repository / "alzfuse/report/page.css").open("a") as style:
        style.write("/* newer */\n")
    run(
        repository, "git", "-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "-am", "+"
    )
    second = install(tmp_path / "second", f"git+{repository.as_uri()}")
    assert run(study, second, "upgrade", **clean).startswith(" M alzfuse/report/page.css\nUpgraded")
    assert stages_run(run(study, BIN / "dvc", "repro", **clean)) == ["source", "report"]
    assert "/* newer */" in (study / "metrics/report.html").read_text()

    study = start_table_study(tmp_path / "other", tmp_path / "download", second)
    assert stages_run(run(study, BIN / "dvc", "repro", **clean))[-1] == "report"
