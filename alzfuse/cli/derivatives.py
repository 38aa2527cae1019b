"""`alzfuse derivatives`: a study's preprocessed scans, for other programs."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write everyone's regions, SUVR images and transforms to FOLDER, as BIDS derivatives."""
    from alzfuse.study.derivatives import write_derivatives
    from alzfuse.study.folder import StudyFolder

    count = write_derivatives(StudyFolder.open(), folder)
    click.echo(f"Wrote {count} visits to {folder}. It holds individuals' data, and git ignores it.")
