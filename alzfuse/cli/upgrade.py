"""`alzfuse upgrade`: move a study to the installed alzfuse and libraries."""

from pathlib import Path

import click


@click.command()
@click.option("--dry-run", "-n", is_flag=True, help="Say what would change, and change nothing.")
def command(dry_run: bool) -> None:
    """In a study: pin the installed versions, and migrate its params and stored data.

    It says first what will be recomputed. Nothing of yours is deleted, and the change is left for
    you to review and commit.
    """
    from alzfuse.study.folder import StudyFolder
    from alzfuse.study.upgrade import plan_upgrade

    upgrade = plan_upgrade(StudyFolder(Path()))
    click.echo("\n".join(upgrade.lines) or "This study already has the installed version.")
    if not dry_run:
        upgrade.apply()
        if upgrade.lines:
            click.echo("Upgraded. Run `alzfuse check` and `dvc repro`, then commit.")
