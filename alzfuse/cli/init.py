"""`alzfuse init`: a new study."""

from pathlib import Path

import click

from alzfuse.study.template import preset_names


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The download. It is linked as data/raw, and only ever read.",
)
@click.option(
    "--preset",
    type=click.Choice(preset_names()),
    help="Ready-made params. Without one, they are chosen for the download and this machine.",
)
def command(folder: Path, preset: str | None, data: Path | None) -> None:
    """Make a study: a git and DVC repository that holds settings and results."""
    from alzfuse.study.create import create_study

    for line in create_study(folder, preset, data):
        click.echo(f"- {line}")
    link = "" if data or preset == "demo" else "  ln -s DOWNLOAD data/raw\n"
    click.echo(f"Made the study {folder}. Next:\n  cd {folder}\n{link}  alzfuse check\n  dvc repro")
