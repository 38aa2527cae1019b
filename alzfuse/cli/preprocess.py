"""`alzfuse preprocess`: one person, with no study."""

from pathlib import Path
from typing import Any

import click

from alzfuse.cli.timing import timing_options
from alzfuse.core.errors import InputError

IMAGE = click.Path(exists=True, path_type=Path)


@click.command()
@click.option(
    "--t1",
    type=IMAGE,
    required=True,
    help="A NIfTI or MGZ file, or DICOM: a folder or one enhanced file.",
)
@click.option("--pet", type=IMAGE, help="The same person's PET, static or dynamic.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--extract", default="deepbet", show_default=True, help="Or synthstrip.")
@click.option("--bias", default="n4", show_default=True, help="Or fast.")
@click.option("--register", default="torch", show_default=True, help="Or ants, or flirt.")
@timing_options
def command(t1: Path, pet: Path | None, out: Path, timing: dict[str, Any], **engines: Any) -> None:
    """Align one person's scans to MNI152 and measure their regions.

    A scan that fails QC is still written, so that you can look, but the exit status is 1.
    """
    from alzfuse.imaging.person import preprocess

    result = preprocess(t1, pet, out=out, **engines, **timing)
    if result.problems:
        raise InputError(f"QC failed: {'; '.join(result.problems)}. See {out / 'qc.png'}")
    click.echo(
        "\n".join(
            [*(f"Note: {flag}." for flag in result.flags), f"QC passed. See {out / 'qc.png'}"]
        )
    )
