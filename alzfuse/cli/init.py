"""`alzfuse init`: a new study."""

import shutil
from pathlib import Path

import click

from alzfuse.core.errors import InputError
from alzfuse.core.files import write_text
from alzfuse.study.template import copy_pipeline, git, preset_file, preset_names

PRESETS = preset_names()
DVC_CONFIG = """\
[core]
    analytics = false
    check_update = false
[cache]
    type = "hardlink,copy"
"""
README = """\
# An alzfuse study

Made from the preset `{preset}`. Its settings are in `params.yaml`, and its code is in this folder.

    alzfuse check    # problems with the settings or the raw data
    dvc repro        # run what has changed; the results are in metrics/report.html

`data/` holds individuals' data, and stays out of git.
"""


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--preset", type=click.Choice(PRESETS) if PRESETS else str, required=True)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The download. It is linked as data/raw, and only ever read.",
)
def command(folder: Path, preset: str, data: Path | None) -> None:
    """Make a study: a git and DVC repository with its own copy of the pipeline."""
    if not PRESETS:
        raise InputError(
            "this alzfuse is a study's copy, and has no presets. Run the installed one"
        )
    if preset == "demo" and data:
        raise InputError("the demo makes its own data: leave out --data, or choose another preset")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty: choose a new folder")
    if data and folder.resolve().is_relative_to(data):
        raise InputError(f"{folder} lies inside the download, which is never written to")
    (folder / "data").mkdir(parents=True)
    try:
        _fill(folder, preset, data)
    except BaseException:
        for made in folder.iterdir():
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        raise
    link = "" if data or preset == "demo" else "  ln -s DOWNLOAD data/raw\n"
    click.echo(f"Made the study {folder}. Next:\n  cd {folder}\n{link}  alzfuse check\n  dvc repro")


def _fill(folder: Path, preset: str, data: Path | None) -> None:
    copy_pipeline(folder)
    shutil.copyfile(preset_file(preset), folder / "params.yaml")
    write_text(folder / "README.md", README.format(preset=preset))
    write_text(folder / ".dvc/config", DVC_CONFIG)
    write_text(folder / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")
    if data:
        (folder / "data/raw").symlink_to(data)
    git(folder, "init")
    git(folder, "symbolic-ref", "HEAD", "refs/heads/main")  # `--initial-branch` needs git 2.28
    # `dvc exp run` commits too, so a user whom git does not know needs a name here.
    for key, fallback in (("user.name", "alzfuse"), ("user.email", "alzfuse@localhost")):
        if not git(folder, "config", "--default", "", key).strip():
            git(folder, "config", key, fallback)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", f"Start a study from the preset {preset}")
