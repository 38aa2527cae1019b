"""Every problem with a study's params and raw data, found before any heavy work."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.folds import FoldSettings, make_folds
from alzfuse.cohort.read import read_cohort
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.sources import is_pet, is_scan, source_of
from alzfuse.cohort.target import with_target
from alzfuse.cohort.target_settings import TargetSettings
from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.imaging.io.reader import check_header
from alzfuse.imaging.volume import ScanError
from alzfuse.study.folder import StudyFolder
from alzfuse.study.params import problems
from alzfuse.study.pin import check_alzfuse, check_libraries
from alzfuse.study.preflight import (
    missing_inputs,
    networks_without_gpu,
    scan_features,
    too_few_with_scans,
    unread_inputs,
)
from alzfuse.study.raw import exclusions_file
from alzfuse.study.stamps import current_stamps
from alzfuse.tables.findings import Finding, Findings, Refusal


def check_study(study: StudyFolder) -> tuple[Cohort | None, Findings]:
    """The cohort as far as it can be read, and all that was found on the way."""
    faults = problems(study)
    try:
        check_alzfuse(study.pin)
        if not faults:
            check_libraries(study.pin, current_stamps(study))
    except InputError as error:
        faults.insert(0, " ".join(str(error).splitlines()))
    cohort, findings = _read_cohort(study)
    findings.problems[:0] = map(Finding, faults)
    return cohort, findings


def _read_cohort(study: StudyFolder) -> tuple[Cohort | None, Findings]:
    try:
        settings, root, target = study.settings(DataSettings, "data"), study.raw, study.target
    except InputError:  # it is among the problems with params
        return None, Findings()
    if target.faults(settings.class_names) and settings.format != "bids":  # and so are these
        return None, Findings()
    if study.is_synthetic and not root.is_dir():
        findings = Findings()
        findings.warn("the synthetic cohort is not checked, as `dvc repro` has yet to generate it")
        return None, findings
    cohort, findings = read_cohort(root, settings, exclusions_file(study), target)
    if cohort is None or cohort.visits.empty:
        return cohort, findings
    _check_headers(root, cohort, findings)
    try:
        cohort = _under_target(study, cohort, target, findings)
    except Refusal as refusal:
        findings.problems.append(refusal.finding)
        return cohort, findings
    findings.problems += map(Finding, missing_inputs(study, cohort))
    for name in unread_inputs(study, cohort):
        findings.warn(
            f"no model reads the input {name}. Name it in a model's features, covariates or "
            "plasma in params.yaml"
        )
    if cohort.scans and not study.is_synthetic and (networks := networks_without_gpu(study)):
        findings.warn(
            f"there is no GPU here for {', '.join(networks)}. At the papers' size they take "
            "hundreds of CPU hours. Run `dvc repro folds` here and the rest on a GPU, or shrink "
            "them, or switch them off with null"
        )
    with suppress(InputError):  # bad fold params, too, are reported already
        folds = study.settings(FoldSettings, "folds")
        try:
            make_folds(cohort.subjects(), folds)
            findings.problems += map(Finding, too_few_with_scans(study, cohort, folds))
        except InputError as error:
            findings.problem(str(error))
    return cohort, findings


def _under_target(
    study: StudyFolder, cohort: Cohort, target: TargetSettings, findings: Findings
) -> Cohort:
    """A column that is measured on the scans is not known yet, so made-up labels stand in."""
    measured = None
    if is_scan(source_of(target.input)):
        names = scan_features(study, cohort)
        if target.input not in names or not target.cuts:
            hint = "give cuts" if target.input in names else did_you_mean(target.input, names)
            raise Refusal(f"target.column: {target.input} cannot be divided into classes: {hint}")
        findings.warn("the target is measured on the scans, so the classes' counts are made up")
        values = np.resize([-np.inf, *target.cuts], len(subjects := cohort.labels().index))
        measured = pd.DataFrame({target.input: values}, subjects)
    asked = with_target(cohort, target, measured)
    facts = asked.description
    for name in (*cohort.scan_kinds(), *cohort.description.inputs):
        if (reason := facts.why_barred(name)) and facts.written_as(name) != target.input:
            findings.warn(f"no model is given {name}: {reason}")
    if not target.ordered:
        findings.warn("the classes have no order, so there is no severity, kappa or severe error")
    return asked


def _check_headers(root: Path, cohort: Cohort, findings: Findings) -> None:
    remedy = "Replace the file, or list the visit in data/exclude.csv"
    faulty = {problem.where for problem in findings.problems}
    for visit, scans in cohort.scans.items():
        for modality, scan in scans.items():
            if not faulty.isdisjoint(scan.files):
                continue
            where = f"{visit}, {scan.files[0]}"
            try:
                check_header(root, scan, "pet" if is_pet(modality) else modality)
            except ScanError as error:
                what = f"{modality.upper()}: {error.reason}. {remedy}"
                findings.problem(what, f"{where} ({error.detail})")
            except (InputError, OSError) as error:
                what = f"{modality.upper()}: the file cannot be read. {remedy}"
                findings.problem(what, f"{where} ({error})")
