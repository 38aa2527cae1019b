"""Making a new study."""

import shutil
from pathlib import Path

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.files import write_text
from alzfuse.study.folder import StudyFolder
from alzfuse.study.git import git
from alzfuse.study.pin import write_pin
from alzfuse.study.template import preset_file, preset_names, write_template

DVC_CONFIG = """\
[core]
    analytics = false
    check_update = false
[cache]
    type = "hardlink,copy"
"""
README = """\
# An alzfuse study

Its settings are in `params.yaml`, and the versions that it runs on in `requirements.txt`. Models of
your own go in `plugins/`.

    alzfuse check    # problems with the settings or the raw data
    dvc repro        # run what has changed; the results are in metrics/report.html

`data/` holds individuals' data, and stays out of git.
"""


def create_study(folder: Path, preset: str | None, data: Path | None) -> list[str]:
    """Make a git and DVC repository in an empty folder, with `data` linked as its raw data.

    Without a preset, the params are chosen for that data and this machine. Returns lines that say
    what was chosen, and what is left to mend.
    """
    data = data.resolve() if data else None
    _check(folder, preset, data)
    said: list[str] = []
    if preset:
        params = preset_file(preset).read_text(encoding="utf-8")
    else:
        params, said = _chosen_params(data)
    (folder / "data").mkdir(parents=True)
    try:
        _fill(folder, params, data)
        _commit(folder, f"Start a study from the preset {preset}" if preset else "Start a study")
    except BaseException:
        for made in folder.iterdir():
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        raise
    return said


def _check(folder: Path, preset: str | None, data: Path | None) -> None:
    if preset and preset not in preset_names():
        raise InputError(f"there is no preset {preset!r}: {did_you_mean(preset, preset_names())}")
    if preset == "demo" and data:
        raise InputError("the demo makes its own data: leave out --data, or choose another preset")
    if data and not data.is_dir():
        raise InputError(f"{data} is not a folder")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: choose a new folder")
    if data and folder.resolve().is_relative_to(data):
        raise InputError(f"{folder} lies inside the download, which is never written to")


def _chosen_params(data: Path | None) -> tuple[str, list[str]]:
    if data is None:
        raise InputError("give your download as --data, or a --preset such as demo")
    from alzfuse.study.autoconfig import choose_params  # here, since it loads every reader

    choice = choose_params(data)
    return choice.text, [*choice.choices, *(f"Still to mend: {each}" for each in choice.problems)]


def _fill(folder: Path, params: str, data: Path | None) -> None:
    study = StudyFolder(folder)
    write_template(folder)
    write_pin(study.pin)
    write_text(study.params_file, params)
    write_text(folder / "README.md", README)
    write_text(folder / ".dvc/config", DVC_CONFIG)
    write_text(folder / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")
    if data:
        study.download.symlink_to(data)


def _commit(folder: Path, message: str) -> None:
    git(folder, "init")
    git(folder, "symbolic-ref", "HEAD", "refs/heads/main")  # `--initial-branch` needs git 2.28
    # `dvc exp run` commits too, so a user whom git does not know needs a name here.
    for key, fallback in (("user.name", "alzfuse"), ("user.email", "alzfuse@localhost")):
        if not git(folder, "config", "--default", "", key).strip():
            git(folder, "config", key, fallback)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", message)
