"""The `alzfuse` command. Each subcommand's module imports its heavy libraries only when it runs."""

import os
from importlib import import_module
from typing import Any

import click

from alzfuse.core.errors import InputError
from alzfuse.core.process import ONE_THREAD, start_and_exit_quickly
from alzfuse.core.version import __version__

# The module `alzfuse.cli.<name>` holds each as `command`.
COMMANDS = (
    "init",
    "check",
    "preprocess",
    "evaluate",
    "compare",
    "audit",
    "derivatives",
    "export",
    "predict",
    "prune",
    "upgrade",
    "stage",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"alzfuse.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # as under `| head`, where click ends quietly
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def commands() -> None:
    """Dementia classification from MRI, PET and plasma. For research only."""


def main() -> None:
    os.environ.update(ONE_THREAD)
    start_and_exit_quickly()
    commands(prog_name="alzfuse")
