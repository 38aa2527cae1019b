"""New people's scans, through the study's own preprocessing, QC and features."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from alzfuse.cohort.cohort import Cohort, Description
from alzfuse.cohort.pet.minutes import parse_minutes
from alzfuse.cohort.read import with_digests
from alzfuse.core.cache import Cache
from alzfuse.core.files import read_json
from alzfuse.deploy.contents import Contents
from alzfuse.deploy.people import NewPeople
from alzfuse.imaging.batch import preprocess_cohort
from alzfuse.imaging.features import VisitScans, feature_table, input_table, measure_visits
from alzfuse.imaging.qc.review import relative_coverage
from alzfuse.imaging.qc.verdict import against_usual_minutes, by_prefix, judge

MAX_RELATIVE_COVERAGE = 1.3
NO_MEMORY = "preprocessing ran out of memory or was killed (run again with more memory)"


@dataclass(frozen=True)
class Quality:
    """A visit with `problems` is refused; `flags` ask for a look. `picture` is a PNG.

    `dropped` are the optional scans that failed QC.
    """

    problems: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    numbers: Mapping[str, Any] = field(default_factory=dict)
    qc_scores: Mapping[str, float] = field(default_factory=dict)
    picture: bytes = field(default=b"", repr=False)
    dropped: Collection[str] = ()


def preprocess(
    people: NewPeople, visits: list[str], model: Contents, cache: Cache
) -> tuple[dict[str, Path], dict[str, Quality]]:
    """The verdict on each of these visits that has a T1, and its folder if it has one."""
    scans = {visit: dict(people.scans[visit]) for visit in visits if "t1" in people.scans[visit]}
    # All get one subject id, so that a shared scan is only flagged below: nothing is trained here.
    cohort = Cohort(_description(model), pd.DataFrame({"subject": "", "visit": visits}), scans)
    if not all(scan.digest for own in scans.values() for scan in own.values()):
        cohort = with_digests(cohort, Path(), cache.root / "raw-digests.json")
    folders = preprocess_cohort(cohort, Path(), model.preprocess, cache)
    verdicts = {
        visit: _quality(folders[visit], model) if visit in folders else Quality([NO_MEMORY])
        for visit in scans
    }

    digests = {v: {scan.digest for scan in scans.values()} for v, scans in cohort.scans.items()}
    owned = {(d, people.visits.at[visit, "subject"]) for visit in digests for d in digests[visit]}
    owners = Counter(digest for digest, _ in owned)
    for visit, verdict in verdicts.items():
        if len(digests[visit]) < len(scans[visit]):
            verdict.problems.insert(0, "the T1 and the PET are the very same image")
        if any(owners[digest] > 1 for digest in digests[visit]):
            verdict.flags.append("another person in the manifest has the very same scan")
    return folders, verdicts


def model_inputs(
    visits: pd.DataFrame, scans: Mapping[str, VisitScans], model: Contents, cache: Cache
) -> pd.DataFrame:
    """A row per visit, rounded as a study's `features.csv` is, so that a fold model agrees."""
    rows = visits.assign(subject=visits.index).reset_index()
    entries = measure_visits(scans, model.features, model.pet_measures, cache)
    by_visit = feature_table(scans, entries, model.features)
    table = input_table(Cohort(_description(model), rows), by_visit).loc[visits.index]
    return table.map(lambda value: float(f"{value:.7g}"))


def _description(model: Contents) -> Description:
    inputs, measures = model.all_inputs, model.pet_measures
    return Description(format="manifest", classes=model.classes, inputs=inputs, measures=measures)


def _quality(folder: Path, model: Contents) -> Quality:
    numbers = read_json(folder / "qc.json")
    for prefix in by_prefix(numbers):
        if detail := numbers.pop(f"{prefix}.detail".lstrip("."), ""):
            numbers[f"{prefix}.error".lstrip(".")] += f" ({detail})"
    own, typical = numbers.get("aligned_coverage"), model.origin.aligned_coverage
    numbers |= relative_coverage(numbers, typical or 1)
    usual = {
        prefix: parse_minutes(model.origin.acquisition.get(f"{prefix or 'pet'}_minutes", ""))
        for prefix in by_prefix(numbers)
    }
    numbers |= against_usual_minutes(numbers, usual)
    verdict, unlike = judge(numbers, model.qc, model.optional), []
    flags = [f"not used, as it failed QC: {reason}" for reason in verdict.dropped.values()]
    if not (folder / "qc.png").exists():  # the T1 could not be read
        return Quality(verdict.problems, flags, dropped=verdict.dropped)
    if model.preprocess.warp and own is not None and typical is None:
        verdict.problems.append("this T1 is pre-aligned, so it has no own regions. Give the raw T1")
    if (own is None) != (typical is None):
        whose = "the study's T1 scans were OASIS T88 volumes, and this is not"
        unlike = [whose if typical else "this T1 is an OASIS T88 volume, and the study's were not"]
    elif numbers.get("relative_coverage", 1) > MAX_RELATIVE_COVERAGE:
        unlike = ["the T1 covers far more of the brain than the study's did"]
    flags, picture = flags + verdict.flags + unlike, (folder / "qc.png").read_bytes()
    return Quality(verdict.problems, flags, numbers, verdict.qc_scores, picture, verdict.dropped)
