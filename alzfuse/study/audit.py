"""The leakage and shortcut checks, on a study that has run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from alzfuse.audit import duplicates, leaks, shortcuts
from alzfuse.audit.checks import Check, LabelledFolds, Refit
from alzfuse.audit.nesting import TITLE, fusion_optimism, nested_apart
from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.folds import HELD_OUT, FoldSettings
from alzfuse.cohort.visits import optional_scans
from alzfuse.evaluation.out_of_fold import by_model
from alzfuse.evaluation.predictions import class_numbers, read_predictions
from alzfuse.evaluation.settings import unique_name
from alzfuse.fusion.settings import StackSettings
from alzfuse.imaging.features import cohort_scans
from alzfuse.models.collect import collect_predictions
from alzfuse.models.contract import Model
from alzfuse.models.crossval import cross_validate_each
from alzfuse.study.folder import BASELINES, BRANCHES, MODEL_GROUPS, NESTED, StudyFolder
from alzfuse.study.inputs import Inputs, load_inputs
from alzfuse.study.models import entries_of, fusion_settings, models_of
from alzfuse.study.pin import check_alzfuse


def audit(study: StudyFolder, networks: bool, shuffles: int) -> Iterator[Check]:
    """Yield each check as it ends. `networks` refits those too, once for each of `shuffles`."""
    check_alzfuse(study.pin)
    inputs, cohort = load_inputs(study), Cohort.load(study.cohort)
    settings, subjects = study.settings(FoldSettings, "folds"), cohort.subjects()
    sites, table = (
        subjects.set_index("subject")["site"],
        inputs.people.table.loc[subjects["subject"]],
    )
    labels = class_numbers(subjects["label"], inputs.classes)

    files = filter(Path.exists, map(study.predictions_file, MODEL_GROUPS))
    predictions: dict[str, pd.DataFrame] = {}
    for file in files:
        for name, rows in by_model(read_predictions(file)):
            predictions[unique_name(file.stem, name, predictions)] = rows
    held_sites = sites if settings.by_site else None
    yield (overlap := leaks.overlapping_folds(inputs.folds, predictions, held_sites))
    stored = cohort_scans(cohort, study.preprocessed)
    scans = [stored[visit]["t1"] for visit in cohort.visits["visit"] if visit in stored]
    yield duplicates.duplicate_subjects(cohort, duplicates.signatures(scans, inputs.people.cache))
    yield leaks.label_features(table, labels, inputs.classes)
    models = {
        group: {
            name: each
            for name, each in models_of(study, group).items()
            if networks or not each.uses_gpu
        }
        for group in MODEL_GROUPS
    }
    refitted: dict[str, Model] = {}
    for group, named in models.items():
        refitted |= {unique_name(group, name, refitted): each for name, each in named.items()}
    has = optional_scans(cohort)
    yield leaks.shuffled_labels(_refit(inputs, refitted), subjects, settings, shuffles, has)

    yield shortcuts.uneven_missingness(table, labels, inputs.classes)
    if overlap.outcome == "pass":  # the rest would be fitted on these folds
        tested = inputs.folds[inputs.folds["inner"] == HELD_OUT]
        folds = tested.pivot(index="repeat", columns="subject", values="fold")[table.index]
        yield shortcuts.lone_predictors(table, sites, labels, folds.to_numpy(), has)
        yield shortcuts.site_shortcut(table, sites, inputs.labels, predictions)
        yield _nesting(study, inputs, models)


def _nesting(study: StudyFolder, inputs: Inputs, models: dict[str, dict[str, Model]]) -> Check:
    """Where the branches are mostly networks, baselines stand in for them."""
    if len(entries_of(study, BRANCHES)) < 2:
        return Check(TITLE, "skip", ["This study has no learned fusion."])
    if not (file := study.predictions_file(NESTED)).exists():
        return Check(TITLE, "skip", [f"{file} is missing. Run `dvc repro` or `dvc pull` first."])
    if len(nested := read_predictions(file)):
        return nested_apart(nested, inputs.folds)
    branches = models[BRANCHES]
    if len(branches) < 2:
        # Nesting takes thirty fits a model, so the quick ones go first.
        candidates = sorted((models[BASELINES] | branches).items(), key=lambda each: _cost(each[1]))
        branches = dict(candidates[: max(2, sum(not _cost(each) for _, each in candidates))])
    if len(branches) < 2:
        return Check(TITLE, "skip", ["It needs two models that run on a CPU, or --networks."])
    soft = fusion_settings(study).soft_decision
    settings = study.settings(StackSettings, "stack")
    refit = _refit(inputs, branches)
    return fusion_optimism(refit, inputs.people, inputs.labels, inputs.folds, soft, settings)


def _cost(model: Model) -> int:
    return 2 if model.model == "tabular_search" else int(bool(model.transforms()))


def _refit(inputs: Inputs, models: dict[str, Model]) -> Refit:
    def refit(designs: Sequence[LabelledFolds]) -> list[pd.DataFrame]:
        results = cross_validate_each(models, inputs.people, inputs.classes, designs)
        return [
            collect_predictions(fits, labels, inputs.classes)
            for fits, (labels, _) in zip(results, designs, strict=True)
        ]

    return refit
