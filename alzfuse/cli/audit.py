"""`alzfuse audit`: the leakage and shortcut checks, on a study that has run."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

import click

from alzfuse.core.errors import InputError

if TYPE_CHECKING:
    from alzfuse.audit.checks import Check

COLOURS = {"pass": "green", "LEAK": "red", "look": "yellow"}


@click.command()
@click.option(
    "--networks", is_flag=True, help="Refit the networks too. Each shuffle costs a full training."
)
@click.option(
    "--shuffles",
    type=click.IntRange(1, 1000),
    default=5,
    show_default=True,
    help="How often the labels are shuffled.",
)
def command(networks: bool, shuffles: int) -> None:
    """Look for leaks and shortcuts in this study. A leak makes the command fail."""
    from alzfuse.study.audit import audit
    from alzfuse.study.folder import StudyFolder

    outcomes, checks = [], audit(StudyFolder.open(), networks, shuffles)
    while check := _next_with_progress_aside(checks):
        outcomes.append(check.outcome)
        mark = click.style(check.outcome, fg=COLOURS.get(check.outcome), bold=True)
        click.echo(
            "\n".join([f"{mark}  {check.title}", *(f"      {line}" for line in check.lines)])
        )
    if "LEAK" in outcomes:
        raise InputError(
            f"{outcomes.count('LEAK')} of the checks found a leak. Do not report these results"
        )
    click.echo(
        "No leak was found."
        + " The lines marked `look` belong beside your results." * ("look" in outcomes)
    )


def _next_with_progress_aside(checks: Iterator["Check"]) -> "Check | None":
    """Run the next check. What its fits print goes to stderr, apart from the results."""
    with redirect_stdout(sys.stderr):
        return next(checks, None)
