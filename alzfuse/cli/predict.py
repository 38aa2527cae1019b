"""`alzfuse predict`: an exported model, applied to new people."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from alzfuse.cli.timing import timing_options
from alzfuse.core.errors import InputError

if TYPE_CHECKING:
    from alzfuse.deploy.predictions import Predictions

IMAGE = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
MAX_LISTED = 20


def _pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = {name.strip(): value for name, _, value in (each.partition("=") for each in given)}
    if len(pairs) < len(given) or not all(pairs.values()):
        raise click.BadParameter("write each name once, as NAME=VALUE")
    return pairs


@click.command()
@click.option("--model", required=True, type=FOLDER, help="A folder from `alzfuse export`.")
@click.option("--out", required=True, type=FOLDER, help="The folder to write to.")
@click.option(
    "--manifest",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table of people: subject, age, sex, and any of t1, pet, plasma.<marker> and label.",
)
@click.option(
    "--study",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Another study, on whose cohort to validate the model.",
)
@click.option(
    "--allow-differences",
    is_flag=True,
    help="Validate on that study even if its tracer or assay is another.",
)
@click.option("--t1", type=IMAGE, help="A NIfTI, MGZ or OASIS file, or DICOM.")
@click.option("--pet", type=IMAGE, help="The same person's tau PET, static or dynamic.")
@click.option(
    "--other-pet",
    "other_pets",
    multiple=True,
    callback=_pairs,
    metavar="NAME=FILE",
    help="A further PET of the study's, such as amyloid.",
)
@click.option("--age", metavar="YEARS")
@click.option("--sex", metavar="F|M")
@click.option("--plasma", multiple=True, callback=_pairs, metavar="NAME=VALUE", help="A marker.")
@click.option(
    "--measure",
    "measures",
    multiple=True,
    callback=_pairs,
    metavar="NAME=VALUE",
    help="Another input of the model, such as nwbv.",
)
@click.option("--site", help="For a model that harmonises: one of its study's sites.")
@click.option("--subject", metavar="ID", help="What to call the person.")
@click.option("--coverage", type=float, help="Of each class by its sets. Default: the study's.")
@click.option(
    "--mci-recall",
    type=float,
    help="The share to find of the middle of three stages, or the second of two classes.",
)
@click.option(
    "--fit",
    "fits",
    type=(int, int),
    multiple=True,
    metavar="REPEAT FOLD",
    help="Use only this fold's models.",
)
@click.option("--cache", type=FOLDER, help="Keep preprocessed scans here, to resume or rerun.")
@click.option(
    "--trust-code",
    is_flag=True,
    help="Consent to running the model's plugins, or other code from outside alzfuse.",
)
@timing_options
def command(
    model: Path,
    out: Path,
    manifest: Path | None,
    study: Path | None,
    allow_differences: bool,
    coverage: float | None,
    mci_recall: float | None,
    fits: tuple[tuple[int, int], ...],
    cache: Path | None,
    trust_code: bool,
    timing: dict[str, Any],
    **person: Any,
) -> None:
    """Classify a new person, a manifest or a study's cohort. For research, not diagnosis.

    Writes predictions.csv and a page per person. People with labels are also reported as an
    external validation. Whoever fails QC gets no prediction, and the exit status is then 1.
    """
    person = {name: value for name, value in person.items() if value not in (None, {})}
    if manifest and person:
        raise click.UsageError("give --manifest or one person's values, not both")
    if study and (manifest or person or timing):
        raise click.UsageError("with --study, the people and their timing come from its params")
    if not (manifest or study or {"age", "sex"} <= person.keys()):
        raise click.UsageError("give --age and --sex for one person, or --manifest or --study")

    from alzfuse.deploy.output import check_manifest_is_safe
    from alzfuse.deploy.predictor import Predictor

    predictor = Predictor.load(
        model,
        coverage=coverage,
        mci_recall=mci_recall,
        fits=fits,
        cache=cache,
        trust_code=trust_code,
        **timing,
    )
    if study:
        from alzfuse.study.external import validate_on
        from alzfuse.study.folder import StudyFolder

        predictions = validate_on(StudyFolder.open(study), predictor, out, allow_differences)
    elif manifest:
        check_manifest_is_safe(out, manifest)
        predictions = predictor.predict_manifest(manifest, out=out)
    else:
        predictions = predictor.predict_person(**person, out=out)
    click.echo("\n".join(_summary(predictions, out)))
    if refused := len(predictions.visits) - len(predictions.outcomes):
        raise InputError(f"{refused} of {len(predictions.visits)} got no prediction")


def _summary(predictions: "Predictions", out: Path) -> Iterator[str]:
    from alzfuse.deploy.card import cautions
    from alzfuse.deploy.output import TABLE, VALIDATION, page_file
    from alzfuse.deploy.validation import validated
    from alzfuse.report.words import listed
    from alzfuse.tables.findings import printable

    table = predictions.table
    for row in table.head(MAX_LISTED).itertuples():
        if row.refused:
            yield printable(f"{row.visit}: refused: {row.refused}")
            continue
        without = f" Made without {listed(predictions.without(row.visit))}." if row.without else ""
        severity = f" Severity {row.severity:.2f}." if "severity" in table else ""
        yield f"{row.visit}: {row.decision}. Set: {row.set}.{severity}{without}"
        yield from (f"  Take care: {flag}" for flag in predictions.quality[row.visit].flags)
    if len(table) > MAX_LISTED:
        counts = {name: table[name].fillna("").ne("").sum() for name in ("without", "flags")}
        yield (
            f"... and {len(table) - MAX_LISTED} more. In all, {counts['without']} lack some of "
            f"the model's data and {counts['flags']} are flagged."
        )
    yield from (f"Note: {note}." for note in predictions.notes)
    yield from (f"Note: {printable(each)}" for each in predictions.differences)
    page = page_file(out, table["visit"][0])
    yield f"See {out / TABLE} and {page if len(table) == 1 else page.parent}"
    if people := len(validated(predictions)):
        yield f"The external validation on {people} people is {out / VALIDATION / 'report.html'}"
    elif table["label"].notna().any():
        yield "There is no validation, since it needs predictions for people of two classes."
    yield from cautions(predictions.model)
