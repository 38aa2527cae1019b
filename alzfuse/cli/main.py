"""The `alzfuse` command. Each subcommand's module imports its heavy libraries only when it runs."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from alzfuse.core.code import CODE_ROOT
from alzfuse.core.errors import InputError
from alzfuse.core.process import ONE_THREAD

# The module `alzfuse.cli.<name>` holds each as `command`.
COMMANDS = (
    "init",
    "check",
    "preprocess",
    "evaluate",
    "audit",
    "export",
    "predict",
    "prune",
    "upgrade",
)
# These hand out the installed code, so they never defer to a study's copy.
FROM_INSTALLATION = ("init", "upgrade")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"alzfuse.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="alzfuse")
def commands() -> None:
    """Three-stage dementia classification from MRI, tau PET and plasma. For research only."""


def main() -> None:
    here = Path.cwd()
    in_study = (here / "dvc.yaml").is_file() and (here / "alzfuse/cli/main.py").is_file()
    if in_study and not here.samefile(CODE_ROOT) and not set(sys.argv[1:2]) & {*FROM_INSTALLATION}:
        # `-m` imports from the working directory first, which is the study's copy.
        os.environ.pop("PYTHONSAFEPATH", None)
        os.execv(sys.executable, [sys.executable, "-m", "alzfuse", *sys.argv[1:]])
    os.environ.update(ONE_THREAD)
    commands(prog_name="alzfuse")
