"""`alzfuse preprocess`: one person, with no study."""

from pathlib import Path
from typing import Any

import click

from alzfuse.cli.timing import timing_options
from alzfuse.core.errors import InputError

IMAGE = click.Path(exists=True, path_type=Path)
FILES = (
    *("t1_native.nii.gz", "t1_mni.nii.gz", "mask_mni.nii.gz", "t1_to_mni.txt"),
    *("pet_mni.nii.gz", "pet_to_t1.txt", "regions.csv", "qc.json", "qc.png"),
)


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
def command(t1: Path, pet: Path | None, out: Path, timing: dict[str, Any], **engines: str) -> None:
    """Align one person's scans to MNI152 and measure their regions.

    A scan that fails QC is still written, so that you can look, but the exit status is 1.
    """
    from alzfuse.core.files import read_json, write_csv, write_json
    from alzfuse.core.output_folder import OutputFolder
    from alzfuse.core.settings import parse_settings
    from alzfuse.imaging.engines.programs import program_digests
    from alzfuse.imaging.settings import PreprocessSettings

    settings = parse_settings(PreprocessSettings, engines)
    program_digests(settings)
    inputs = dict.fromkeys(filter(None, [t1, pet]), "a scan that was given")
    folder = OutputFolder(out, "preprocess", FILES, inputs, private=True)
    folder.check(FILES)  # the PET's too: another person's must not stay beside this T1

    from alzfuse.cohort.readers.single_scan import pet_at, scan_at
    from alzfuse.imaging.features import visit_regions
    from alzfuse.imaging.qc.verdict import QcSettings, judge
    from alzfuse.imaging.visit import preprocess_visit

    scans = {"t1": scan_at(t1)} | ({"pet": pet_at(pet, **timing)} if pet else {})
    with folder.writing() as made:
        preprocess_visit(made, scans, settings, whole_head=True)
        write_csv(made / "regions.csv", visit_regions(made), "%.7g")
        numbers = read_json(made / "qc.json")
        verdict = judge(numbers, QcSettings())
        outcome = {
            "passed": not verdict.problems,
            "problems": verdict.problems,
            "flags": verdict.flags,
        }
        write_json(made / "qc.json", outcome | numbers)
    if verdict.problems:
        raise InputError(f"QC failed: {'; '.join(verdict.problems)}. See {out / 'qc.png'}")
    click.echo(
        "\n".join(
            [*(f"Note: {flag}." for flag in verdict.flags), f"QC passed. See {out / 'qc.png'}"]
        )
    )
