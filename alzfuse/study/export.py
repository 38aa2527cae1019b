"""A study's fused model as one folder."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from alzfuse.cohort.cohort import Cohort, Description
from alzfuse.cohort.pet.minutes import format_minutes
from alzfuse.cohort.readers.columns import label_meanings
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.sources import Requirements, is_scan, with_t1
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_csv, read_json
from alzfuse.core.user_code import plugin_sources
from alzfuse.core.version import __version__
from alzfuse.deploy.card import model_card
from alzfuse.deploy.contents import (
    BASELINE,
    Contents,
    Origin,
    Software,
    Split,
    prediction_versions,
    tracer_key,
)
from alzfuse.deploy.folder import check_folder, write_folder
from alzfuse.deploy.reference import Reference
from alzfuse.imaging.qc.verdict import usual_minutes_by_prefix
from alzfuse.models.contract import Dataset, Model, Scans
from alzfuse.models.correction import columns_read, harmonised_sites
from alzfuse.models.crossval import narrow
from alzfuse.models.fit import MODEL_FOLDER
from alzfuse.models.reduced import requirements
from alzfuse.models.training_rows import training_rows_in
from alzfuse.report.words import describe_target
from alzfuse.study.feature_file import load_features
from alzfuse.study.folder import BASELINES, BRANCHES, StudyFolder
from alzfuse.study.freshness import refuse_stale
from alzfuse.study.inputs import under_target
from alzfuse.study.models import entries_of, models_of
from alzfuse.study.pin import check_alzfuse
from alzfuse.study.predictions import load_held_out
from alzfuse.study.stamps import stored_stamps
from alzfuse.uncertainty.crossfit import HeldOut

ACQUISITION = ("tracer", "pet_level", "plasma_assay", "image_kind", "pet_minutes")


def export_model(study: StudyFolder, folder: Path, allow_training_rows: bool = False) -> Contents:
    """Write the model folder, and return what it holds.

    A model that keeps its training people's inputs is refused without `allow_training_rows`.
    """
    check_alzfuse(study.pin)
    check_folder(folder)
    # The settings come from params, so the fits must too.
    refuse_stale(study, "uncertainty", *[BASELINES] * bool(entries_of(study, BASELINES)))
    cohort = Cohort.load(study.cohort)
    held_out = load_held_out(study, cohort)
    if held_out is None:
        raise InputError("every branch is switched off, so this study has no fused model")
    table, models = load_features(study), models_of(study, BRANCHES)
    scans: Scans = {kind: {} for kind in cohort.scan_kinds()}
    people = under_target(Dataset(table, scans, study.cache), cohort)
    contents = _contents(study, cohort, held_out, models, people)
    if contents.with_training_rows and not allow_training_rows:
        signs = "; ".join(f"{name}: {sign}" for name, sign in contents.with_training_rows.items())
        raise InputError(
            f"this model keeps rows of its training people's data ({signs}), so whoever gets the "
            "folder gets those too. If the data's terms allow that, add --allow-training-rows. "
            "Otherwise set that branch's weight to 0, or use a model that keeps none"
        )
    labels = cohort.labels()[table.index]
    numeric = [name for name in contents.inputs if contents.written_as(name) == name]
    reference = Reference.of(table, (labels == contents.classes[0]).to_numpy(), numeric)
    card = model_card(contents, reference, read_json(study.metrics / "uncertainty.json"))
    fits = {
        (name, split): _fit_folder(study, name, split)
        for name in contents.fit_names
        for split in contents.fits
    }
    root = study.root.resolve()
    sources = (file for name in contents.branches for file in _sources(models[name]))
    plugins = {file.relative_to(root).as_posix(): file for file in sources}
    write_folder(folder, contents, reference, card, fits, plugins)
    return contents


def _fit_folder(study: StudyFolder, name: str, split: Split) -> Path:
    group = BASELINES if name.startswith(BASELINE) else BRANCHES
    return study.fit_folder(group, name.removeprefix(BASELINE), *split) / MODEL_FOLDER


def _exported(model: Model, required: Requirements, people: Dataset) -> dict[str, Any]:
    return {
        "recipe": model.model_dump(mode="json", by_alias=True),
        **dict(required),
        "columns": columns_read(model, people),
        "voxels": bool(model.transforms()),
    }


def _baselines(study: StudyFolder, people: Dataset, uses: Collection[str]) -> dict[str, Model]:
    """Those that cost the folder's user nothing: no outside code, rows or further scan."""
    return {
        name: model
        for name, model in models_of(study, BASELINES).items()
        if not model.import_paths()
        and {source for source in narrow(people, model, name).sources() if is_scan(source)}
        <= {*uses}
    }


def _contents(
    study: StudyFolder, cohort: Cohort, held_out: HeldOut, models: dict[str, Model], people: Dataset
) -> Contents:
    patterns, facts = held_out.patterns(), cohort.description
    branches: dict[str, dict[str, Any]] = {}
    for name, weight in patterns[0].weights.items():
        model = models[name]
        branches[name] = _exported(model, held_out.requirements[name], people)
        rows = _training_rows(study, name, model, people.table[branches[name]["columns"]])
        branches[name] |= {"weight": weight, "code": model.code_to_trust(), "training_rows": rows}
    simple = _baselines(study, people, with_t1(patterns[0].uses))
    baselines = {
        name: _exported(model, requirements(model, narrow(people, model, name)), people)
        for name, model in simple.items()
    }
    by_branches = {column for branch in branches.values() for column in branch["columns"]}
    read = by_branches.union(*(each["columns"] for each in baselines.values()))
    inputs = [name for name in facts.inputs if name in by_branches]
    calibrations = {pattern.name: held_out.calibration(pattern) for pattern in patterns}
    fits = [(each.repeat, each.fold) for each in calibrations[patterns[0].name].folds]
    harmonised = [
        _fit_folder(study, n, split) for n in branches if models[n].harmonise for split in fits
    ]
    return Contents(
        software=_software(
            study, [*(models[name] for name in branches), *simple.values()], bool(cohort.scans)
        ),
        origin=_origin(study, cohort),
        classes=facts.classes,
        ordered=facts.target.ordered,
        question=describe_target(facts.target.model_dump(), facts.classes),
        levels={name: each for name, each in facts.levels.items() if read & set(each.values())},
        optional=facts.optional,
        pets={
            name: pet
            for name, pet in study.settings(DataSettings, "data").pets.items()
            if name in patterns[0].uses
        },
        pet_measures={n: each for n, each in facts.measures.items() if n in patterns[0].uses},
        inputs=inputs,
        sometimes_missing=[name for name in inputs if people.table[name].isna().any()],
        soft_decision=held_out.fusion.soft_decision,
        fits=fits,
        baselines=baselines,
        baseline_inputs=[name for name in facts.inputs if name in read - by_branches],
        harmonised_sites=sorted({site for fit in harmonised for site in harmonised_sites(fit)}),
        branches=branches,
        calibrations=calibrations,
        **{key: study.param(key) for key in ("preprocess", "qc", "features", "uncertainty")},
    )


def _sources(model: Model) -> list[Path]:
    return [file for path in model.import_paths() for file in plugin_sources(path)]


def _training_rows(study: StudyFolder, name: str, model: Model, table: pd.DataFrame) -> str:
    """The built-in models are known to keep none."""
    if model.keeps_training_rows:
        return "its class says so"
    if not model.import_paths():
        return ""
    folders = (study.models / BRANCHES).glob(f"{name}*")
    own = (folder for folder in folders if folder.name.partition(".")[0] == name)
    fitted = (file for folder in own for file in folder.glob(f"*/{MODEL_FOLDER}/**/*"))
    return training_rows_in([*filter(Path.is_file, fitted), *_sources(model)], table)


def _software(study: StudyFolder, models: list[Model], has_scans: bool) -> Software:
    """From the stamps of the finished stages, since the libraries may have changed since."""
    stamps = stored_stamps(study)
    stamped = stamps["preprocess"] | stamps["features"] | stamps["baselines"] | stamps["train"]
    used = prediction_versions(models, has_scans)
    return Software(alzfuse=__version__, made_with={n: stamped[n] for n in stamped if n in used})


def acquisition_of(facts: Description, data: DataSettings) -> dict[str, str]:
    """How a study's data were measured, as far as its params and sidecars say."""
    found = {key: str(facts.notes[key]) for key in ACQUISITION if key in facts.notes}
    for name in facts.measures:
        if minutes := data.pets.get(name, data).pet_minutes:
            found[f"{name}_minutes"] = format_minutes(minutes)
    return found | {tracer_key(name): facts.tracers[name] for name in facts.references}


def _origin(study: StudyFolder, cohort: Cohort) -> Origin:
    facts, counts = cohort.description, cohort.labels().value_counts()
    qc = read_csv(study.qc / "qc.csv")
    coverages = qc.get("aligned_coverage")
    data = study.settings(DataSettings, "data")
    acquisition = acquisition_of(facts, data)
    # The notes know only sidecars' minutes, and QC knows DICOM's too.
    for prefix, usual in usual_minutes_by_prefix(qc.to_dict("records")).items():
        if minutes := data.pets.get(prefix, data).pet_minutes or usual:
            acquisition[f"{prefix or 'pet'}_minutes"] = format_minutes(minutes)
    return Origin(
        format=facts.format,
        synthetic=facts.synthetic,
        people={name: int(counts[name]) for name in facts.classes},
        acquisition=acquisition,
        pet_minutes=data.pet_minutes,
        labels=_labels(data, facts),
        label_column=facts.target.column,
        label_cuts=facts.target.cuts,
        missing_codes=data.missing_codes,
        aligned_coverage=None if coverages is None else round(coverages.median(), 3),
    )


def _labels(data: DataSettings, facts: Description) -> dict[str, str | None]:
    """How a new manifest's labels become classes. A diagnosis outside the target is no label."""
    if facts.target.column:
        return facts.target.labels
    diagnoses = facts.diagnoses or facts.classes
    classes = facts.target.class_of_diagnosis(diagnoses)
    if all(name == own for name, own in classes.items()):
        return data.labels
    column = data.columns.get("label", "label")
    written = label_meanings(column, data.model_copy(update={"classes": diagnoses}))
    return {word: classes[name] if name else None for word, name in written.items()}
