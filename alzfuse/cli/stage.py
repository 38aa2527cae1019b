"""`alzfuse stage`: what dvc.yaml runs."""

import os
import signal
import sys
from pathlib import Path

import click

from alzfuse.core.errors import InputError
from alzfuse.core.process import exit_with_parent


@click.command(hidden=True)
@click.argument("script")
@click.argument("words", nargs=-1)
def command(script: str, words: tuple[str, ...]) -> None:
    """Run one stage of this study. Use `dvc repro` instead."""
    # The launcher names DVC's process, which may have been killed while we were importing.
    if parent := int(os.environ.get("ALZFUSE_PARENT", os.getppid())):
        exit_with_parent(parent)
    try:
        from alzfuse.study.folder import StudyFolder
        from alzfuse.study.runner import run_stage

        study = StudyFolder.open(home=Path(os.environ.get("DVC_ROOT", ".")))
        run_stage(study, script, words)
    except (InputError, OSError) as error:
        sys.exit(f"\nalzfuse, stage {' '.join([script, *words])}:\n{error}\n")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
