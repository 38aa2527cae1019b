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
@click.option("--warp", default="torch", show_default=True, help="Or coarse, ants, or none.")
@click.option(
    "--reference",
    default="inferior_cerebellum",
    show_default=True,
    help="Of SUVR in anatomy.csv. Or whole_cerebellum, cerebellar_grey, or pons.",
)
@click.option(
    "--pet-fwhm",
    type=float,
    metavar="MM",
    help="The PET's resolution, to correct for partial volume.",
)
@timing_options
def command(t1: Path, pet: Path | None, out: Path, timing: dict[str, Any], **options: Any) -> None:
    """Align one person's scans to MNI152, and measure their volumes and SUVR.

    A scan that fails QC is still written, so that you can look, but the exit status is 1.
    """
    from alzfuse.imaging.person import preprocess

    if options["warp"] == "none":
        options["warp"] = None
    result = preprocess(t1, pet, out=out, **options, **timing)
    if options["warp"] and result.anatomy is None:
        click.echo("Note: the T1 is pre-aligned, so it was not warped and there is no anatomy.csv.")
    if result.problems:
        raise InputError(f"QC failed: {'; '.join(result.problems)}. See {out / 'qc.png'}")
    click.echo(
        "\n".join(
            [*(f"Note: {flag}." for flag in result.flags), f"QC passed. See {out / 'qc.png'}"]
        )
    )
