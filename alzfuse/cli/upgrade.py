"""`alzfuse upgrade`: replace a study's copy of the pipeline."""

import re
from pathlib import Path

import click

from alzfuse.core.code import CODE_ROOT
from alzfuse.core.errors import InputError
from alzfuse.study.template import copy_pipeline, git, pipeline_paths

LITTER = re.compile(r'/__pycache__/|(\.partial|\.DS_Store)"?$')


@click.command()
def command() -> None:
    """In a study: replace its copy of the pipeline with the installed one.

    Params, data and results stay as they are. The change is left for you to review and commit.
    """
    study = Path.cwd()
    if not (study / "pipeline.txt").is_file() or not (study / "params.yaml").is_file():
        raise InputError(f"{study} is not a study. See `alzfuse init`")
    if study.samefile(CODE_ROOT):
        raise InputError(
            "this alzfuse is the study's own copy. Run the alzfuse of a newer installation here"
        )
    if edited := _uncommitted(study):
        raise InputError(f"these changes would be lost; commit or discard them first:\n{edited}")
    for name in ("alzfuse", *pipeline_paths()):
        if inner := next((study / name).rglob(".git"), None):
            raise InputError(f"{inner.parent} is a repository that would be lost. Move it away")
    copy_pipeline(study)
    changed = _uncommitted(study)
    click.echo(
        f"{changed}Upgraded. Run `alzfuse check` and `dvc repro`, then commit."
        if changed
        else "This study already has the installed version."
    )


def _uncommitted(study: Path) -> str:
    """The pipeline's files that differ from the last commit, or that git was told to ignore."""
    paths = ("alzfuse", *pipeline_paths())
    status = git(study, "status", "--porcelain", "--ignored", "--untracked-files", "--", *paths)
    lines = status.splitlines(keepends=True)
    return "".join(line for line in lines if not LITTER.search(line))
