"""`alzfuse preprocess`: one person, with no study."""

import tempfile
from pathlib import Path

import click

from alzfuse.core.errors import InputError

IMAGE = click.Path(exists=True, path_type=Path)
PET_FILES = ("pet_mni.nii.gz", "pet_to_t1.txt")


@click.command()
@click.option("--t1", type=IMAGE, required=True, help="A NIfTI or MGZ file, or a DICOM folder.")
@click.option("--pet", type=IMAGE, help="The same person's PET, static or dynamic.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--extract", default="deepbet", show_default=True, help="Or synthstrip.")
@click.option("--bias", default="n4", show_default=True, help="Or fast.")
@click.option("--register", default="torch", show_default=True, help="Or ants, or flirt.")
@click.option(
    "--pet-minutes",
    type=(float, float),
    help="The window after injection, for a long dynamic PET with a JSON sidecar.",
)
def command(
    t1: Path, pet: Path | None, out: Path, pet_minutes: tuple[float, float] | None, **engines: str
) -> None:
    """Align one person's scans to MNI152 and measure their regions.

    A scan that fails QC is still written, so that you can look, but the exit status is 1.
    """
    from alzfuse.core.files import link, read_json, write_csv, write_json
    from alzfuse.core.settings import parse_settings
    from alzfuse.imaging.programs import program_digests
    from alzfuse.imaging.settings import PreprocessSettings

    settings = parse_settings(PreprocessSettings, engines)
    program_digests(settings)

    from alzfuse.cohort.loose import scan_at
    from alzfuse.imaging.features import visit_regions
    from alzfuse.imaging.qc import QcSettings, judge
    from alzfuse.imaging.visit import preprocess_visit

    given = {modality: path for modality, path in (("t1", t1), ("pet", pet)) if path}
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        preprocess_visit(
            made,
            {modality: scan_at(path, pet_minutes) for modality, path in given.items()},
            settings,
        )
        write_csv(made / "regions.csv", visit_regions(made), "%.7g")
        numbers = read_json(made / "qc.json")
        verdict = judge(numbers, QcSettings())
        outcome = {
            "passed": not verdict.problems,
            "problems": verdict.problems,
            "flags": verdict.flags,
        }
        write_json(made / "qc.json", outcome | numbers)
        names = {*PET_FILES, *(file.name for file in made.iterdir())}
        if {(out / name).resolve() for name in names} & {path.resolve() for path in given.values()}:
            raise InputError(
                f"writing to {out} would replace a scan that was given: choose another"
            )
        for name in names:
            # An earlier person's PET must not stay beside this person's T1.
            link(made / name, out / name) if (made / name).exists() else (out / name).unlink(True)
    if verdict.problems:
        raise InputError(f"QC failed: {'; '.join(verdict.problems)}. See {out / 'qc.png'}")
    click.echo(
        "\n".join(
            [*(f"Note: {flag}." for flag in verdict.flags), f"QC passed. See {out / 'qc.png'}"]
        )
    )
