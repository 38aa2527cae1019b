"""`alzfuse audit`: the leakage and shortcut checks, on a study that has run."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from alzfuse.core.errors import InputError
from alzfuse.study import layout as study

if TYPE_CHECKING:
    from alzfuse.audit.checks import Check, Refit
    from alzfuse.models.contract import Model
    from alzfuse.study.inputs import Inputs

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
    study.all_params()
    for needed in (study.COHORT, study.FEATURES, study.FOLDS, study.PREPROCESSED):
        if not needed.exists():
            raise InputError(f"{needed} is missing. Run `dvc repro` or `dvc pull` first")
    outcomes, checks = [], _checks(networks, shuffles)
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
    with redirect_stdout(sys.stderr):
        return next(checks, None)


def _checks(networks: bool, shuffles: int) -> Iterator["Check"]:
    from alzfuse.audit import duplicates, leaks, shortcuts
    from alzfuse.cohort.cohort import Cohort
    from alzfuse.cohort.folds import HELD_OUT, FoldSettings
    from alzfuse.evaluation.out_of_fold import by_model
    from alzfuse.evaluation.predictions import class_numbers, read_predictions
    from alzfuse.imaging.features import stored_scans
    from alzfuse.study.inputs import load_inputs
    from alzfuse.study.models import models_of

    inputs, cohort = load_inputs(), Cohort.load(study.COHORT)
    settings, subjects = study.read_settings(FoldSettings, "folds"), cohort.subjects()
    sites, table = (
        subjects.set_index("subject")["site"],
        inputs.people.table.loc[subjects["subject"]],
    )
    labels = class_numbers(subjects["label"], inputs.classes)

    files = filter(Path.exists, map(study.predictions_file, study.MODEL_GROUPS))
    predictions = {name: rows for file in files for name, rows in by_model(read_predictions(file))}
    held_sites = sites if settings.hold_out == "sites" else None
    yield (overlap := leaks.overlapping_folds(inputs.folds, predictions, held_sites))
    visits = cohort.visits["visit"] if inputs.people.scans else []
    scans = [stored_scans(study.PREPROCESSED.resolve() / visit)["t1"] for visit in visits]
    yield duplicates.duplicate_subjects(cohort, duplicates.signatures(scans, inputs.people.cache))
    yield leaks.label_features(table, labels, inputs.classes)
    models = {
        group: {
            name: each for name, each in models_of(group).items() if networks or not each.uses_gpu
        }
        for group in study.MODEL_GROUPS
    }
    refitted = {name: each for group in models.values() for name, each in group.items()}
    yield leaks.shuffled_labels(_refit(inputs, refitted), subjects, settings, shuffles)

    yield shortcuts.uneven_missingness(table, labels, inputs.classes)
    if overlap.outcome == "pass":  # the rest would be fitted on these folds
        tested = inputs.folds[inputs.folds["inner"] == HELD_OUT]
        folds = tested.pivot(index="repeat", columns="subject", values="fold")[table.index]
        yield shortcuts.lone_predictors(table, sites, labels, folds.to_numpy())
        yield _nesting(inputs, models)


def _nesting(inputs: "Inputs", models: dict[str, dict[str, "Model"]]) -> "Check":
    """Where the branches are mostly networks, baselines stand in for them."""
    from alzfuse.audit.checks import Check
    from alzfuse.audit.nesting import TITLE, fusion_optimism, nested_apart
    from alzfuse.evaluation.predictions import read_predictions
    from alzfuse.fusion.settings import FusionSettings, StackSettings
    from alzfuse.study.models import branch_models

    if len(branch_models()) < 2:
        return Check(TITLE, "skip", ["This study has no learned fusion."])
    if not (file := study.predictions_file("nested")).exists():
        return Check(TITLE, "skip", [f"{file} is missing. Run `dvc repro` or `dvc pull` first."])
    if len(nested := read_predictions(file)):
        return nested_apart(nested, inputs.folds)
    branches = {name: models[name][name] for name in study.BRANCHES if models[name]}
    stand_ins = {} if len(branches) > 1 else dict(list(models["baselines"].items())[-3:])
    if len(branches | stand_ins) < 2:
        return Check(TITLE, "skip", ["It needs two models that run on a CPU, or --networks."])
    soft = study.read_settings(FusionSettings, "fusion").soft_decision
    settings = study.read_settings(StackSettings, "stack")
    refit = _refit(inputs, stand_ins | branches)
    return fusion_optimism(refit, inputs.labels, inputs.folds, soft, settings)


def _refit(inputs: "Inputs", models: dict[str, "Model"]) -> "Refit":
    import pandas as pd

    from alzfuse.models.crossval import collect_predictions, cross_validate

    def refit(labels: pd.Series, folds: pd.DataFrame) -> pd.DataFrame:
        fits = cross_validate(models, inputs.people, labels, inputs.classes, folds)
        return collect_predictions(fits, labels, inputs.classes)

    return refit
