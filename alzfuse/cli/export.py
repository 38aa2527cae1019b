"""`alzfuse export`: a study's fused model as one folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from alzfuse.core.errors import InputError
from alzfuse.study import layout as study

if TYPE_CHECKING:
    from alzfuse.cohort.cohort import Cohort
    from alzfuse.deploy.contents import Contents, Origin
    from alzfuse.models.contract import Dataset
    from alzfuse.uncertainty.crossfit import HeldOut

ACQUISITION = ("tracer", "pet_level", "plasma_assay", "image_kind", "pet_minutes")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write this study's fused model to FOLDER, for `alzfuse predict`.

    It holds the fold models, the fusion, its calibration, the preprocessing settings and a model
    card, and no id, image or row of any person.
    """
    from alzfuse.cohort.cohort import Cohort
    from alzfuse.core.cache import Cache
    from alzfuse.core.files import read_json
    from alzfuse.deploy.card import model_card
    from alzfuse.deploy.folder import CARD, check_folder, write_folder
    from alzfuse.deploy.reference import Reference
    from alzfuse.models.contract import Dataset
    from alzfuse.study.held_out import load_held_out
    from alzfuse.study.inputs import load_features

    study.all_params()
    check_folder(folder)
    _refuse_stale_outputs()
    cohort = Cohort.load(study.COHORT)
    held_out = load_held_out(cohort)
    if held_out is None:
        raise InputError("every branch is switched off, so this study has no fused model")
    table = load_features()
    contents = _contents(cohort, held_out, Dataset(table, {}, Cache(study.cache_folder())))
    labels = cohort.labels()[table.index]
    reference = Reference.of(table, (labels == contents.classes[0]).to_numpy(), contents.inputs)
    card = model_card(contents, reference, read_json(study.METRICS / "uncertainty.json"))
    fits: dict[tuple[str, tuple[int, int]], Path] = {
        (name, split): study.fit_folder(name, name, *split) / "model"
        for name in contents.branches
        for split in contents.fits
    }
    write_folder(folder, contents, reference, card, fits)
    click.echo(
        f"Exported {', '.join(contents.branches)}, with {len(contents.fits)} fold models each. "
        f"The model card is {folder / CARD}"
    )


def _refuse_stale_outputs() -> None:
    """Settings are exported from params, so the models must be those of params and exclusions."""
    from alzfuse.study.freshness import refuse_stale

    refuse_stale("uncertainty")


def _contents(cohort: "Cohort", held_out: "HeldOut", people: "Dataset") -> "Contents":
    from alzfuse.deploy.contents import Contents, Software
    from alzfuse.study.models import models_of

    patterns = held_out.patterns()
    branches: dict[str, dict[str, Any]] = {}
    for name, weight in patterns[0].weights.items():
        model = models_of(name)[name]
        branches[name] = {
            "recipe": model.model_dump(mode="json", by_alias=True),
            "reads": held_out.reads[name],
            "columns": model.columns(people),
            "weight": weight,
        }
    read = {column for branch in branches.values() for column in branch["columns"]}
    inputs = [name for name in cohort.description.inputs if name in read]
    calibrations = {pattern.name: held_out.calibration(pattern) for pattern in patterns}
    return Contents(
        software=Software.here(),
        origin=_origin(cohort),
        classes=cohort.description.classes,
        inputs=inputs,
        sometimes_missing=[name for name in inputs if people.table[name].isna().any()],
        soft_decision=held_out.fusion.soft_decision,
        fits=[(each.repeat, each.fold) for each in calibrations[patterns[0].name].folds],
        branches=branches,
        calibrations=calibrations,
        **{key: study.param(key) for key in ("preprocess", "qc", "features", "uncertainty")},
    )


def _origin(cohort: "Cohort") -> "Origin":
    from alzfuse.cohort.pet.minutes import format_minutes, measured_minutes, usual_minutes
    from alzfuse.cohort.settings import DataSettings
    from alzfuse.core.files import read_csv
    from alzfuse.deploy.contents import Origin

    facts, counts = cohort.description, cohort.labels().value_counts()
    qc = read_csv(study.QC / "qc.csv")
    coverages = qc.get("aligned_coverage")
    data = study.read_settings(DataSettings, "data")
    acquisition = {key: str(facts.notes[key]) for key in ACQUISITION if key in facts.notes}
    # The notes know only sidecars' minutes, and QC knows DICOM's too.
    if minutes := data.pet_minutes or usual_minutes(map(measured_minutes, qc.to_dict("records"))):
        acquisition["pet_minutes"] = format_minutes(minutes)
    return Origin(
        format=facts.format,
        synthetic=facts.synthetic,
        people={name: int(counts[name]) for name in facts.classes},
        acquisition=acquisition,
        pet_minutes=data.pet_minutes,
        labels=data.labels,
        missing_codes=data.missing_codes,
        aligned_coverage=None if coverages is None else round(coverages.median(), 3),
    )
