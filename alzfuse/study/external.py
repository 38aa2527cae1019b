"""An exported model, validated on a study's cohort."""

from dataclasses import replace
from pathlib import Path

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.read import read_cohort, with_digests
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.sources import is_scan, source_of
from alzfuse.cohort.target import with_target
from alzfuse.core.errors import InputError
from alzfuse.core.files import is_writable
from alzfuse.core.locks import folder_lock
from alzfuse.deploy.other_study import conflicts, differences, people_of
from alzfuse.deploy.predictions import Predictions
from alzfuse.deploy.predictor import Predictor
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.study.export import acquisition_of
from alzfuse.study.folder import StudyFolder
from alzfuse.study.freshness import current_pointer, refuse_stale
from alzfuse.study.raw import exclusions_file


def validate_on(
    study: StudyFolder, predictor: Predictor, out: Path | None, allow_differences: bool = False
) -> Predictions:
    """Predict each person's first visit. The study needs its raw data, and need not have run.

    The work goes through its cache, unless that is read-only or the predictor has its own.
    """
    data, model = study.settings(DataSettings, "data"), predictor.model
    cohort = _labelled_cohort(study, data)
    acquisition = acquisition_of(cohort.description, data)
    if (found := conflicts(model, cohort, acquisition)) and not allow_differences:
        raise InputError(
            f"{' '.join(found)} Such values are not on one scale. To measure how the model does "
            "in spite of that, add --allow-differences (in Python, allow_differences=True)"
        )
    found += differences(
        model, cohort, acquisition, study.settings(PreprocessSettings, "preprocess")
    )
    people = replace(people_of(cohort, study.raw.absolute(), model), differences=found)
    if not is_writable(study.cache.root):
        return predictor.predict_people(people, out)
    study.cache.root.mkdir(parents=True, exist_ok=True)
    with folder_lock(study.cache.root, shared=True):
        return predictor.predict_people(people, out, study.cache)


def _labelled_cohort(study: StudyFolder, data: DataSettings) -> Cohort:
    if current_pointer(study) is None:
        remedy = "Run `dvc repro source` there" if study.is_synthetic else "Link its download there"
        raise InputError(f"there is no raw data in {study.raw}. {remedy}")
    if is_scan(source_of(study.target.input)):  # its labels are measured on the scans
        refuse_stale(study, "features")
        return Cohort.load(study.cohort)
    cohort, findings = read_cohort(study.raw, data, exclusions_file(study), study.target)
    findings.raise_problems()
    assert cohort is not None
    cohort = cohort.with_description(synthetic=study.is_synthetic)
    cohort = with_digests(cohort, study.raw, study.digest_memory)
    return with_target(cohort, study.target)
