"""From a folder of raw data to a cohort, or to the list of what to mend."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.eligibility import select
from alzfuse.cohort.exclusions import read_exclusions
from alzfuse.cohort.pet.scans import with_timing
from alzfuse.cohort.readers.adni.reader import read_adni, warn_of_advisories
from alzfuse.cohort.readers.bids.reader import read_bids
from alzfuse.cohort.readers.candidates import Candidates
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.formats import refuse_another_format
from alzfuse.cohort.readers.manifest import read_manifest
from alzfuse.cohort.readers.oasis import read_oasis
from alzfuse.cohort.screening import screen_inputs
from alzfuse.cohort.settings import DataSettings
from alzfuse.core.fingerprint import digest_files
from alzfuse.core.keys import content_key
from alzfuse.tables.findings import Findings

READERS: dict[str, Callable[[Download], Candidates]] = {
    "adni": read_adni,
    "oasis1": read_oasis,
    "oasis2": read_oasis,
    "bids": read_bids,
    "manifest": read_manifest,
}


def read_cohort(
    root: Path, settings: DataSettings, exclusions: Path | None = None
) -> tuple[Cohort | None, Findings]:
    """Read a download as far as possible, and return the cohort and the findings.

    The cohort may be relied on only if there are no problems.

    `exclusions` lists people and visits to leave out; the file need not exist.
    """
    findings, cohort = Findings(), None
    with findings.attempt():
        download = Download(root, settings, findings)
        refuse_another_format(download)
        found = READERS[settings.format](download)
        cohort = with_timing(_select(download, found, exclusions), download)
        download.use(scan for scans in cohort.scans.values() for scan in scans.values())
        left_out = cohort.excluded[["visit", "reason"]].itertuples(index=False)
        for visit, reason in left_out:
            for scan in found.scans.get(visit, {}).values():
                download.pass_over(scan.files, f"a scan of a visit that is left out: {reason}")
        download.pass_over_the_rest()
        if settings.format == "adni":
            warn_of_advisories(cohort, findings)
        screen_inputs(cohort, settings, findings)
        if not findings.problems:
            _check_classes(cohort, findings)
            _check_inputs(cohort, findings)
    return cohort, findings


def with_digests(cohort: Cohort, root: Path, memory: Path) -> Cohort:
    """Give each scan a digest of its content and of how it is read, but not of where it lies."""
    names = [name for scans in cohort.scans.values() for s in scans.values() for name in s.files]
    digests = digest_files(root, list(dict.fromkeys(names)), memory)
    subjects = dict(zip(cohort.visits["visit"], cohort.visits["subject"], strict=True))
    findings = Findings()
    owners: dict[tuple[str, ...], tuple[str, str]] = {}
    digested = {visit: dict(scans) for visit, scans in cohort.scans.items()}
    for visit, scans in digested.items():
        for kind, scan in scans.items():
            content = tuple(digests[name] for name in scan.files)
            owner, place = owners.setdefault(content, (subjects[visit], scan.files[0]))
            if owner != subjects[visit]:
                findings.problem(
                    "two people have the very same scan, which could then be both trained and "
                    "tested on. Replace the wrong file, or exclude that visit",
                    f"{place} and {scan.files[0]}",
                )
            digest = content_key(content, scan.model_dump(exclude={"files", "digest"}))
            scans[kind] = scan.model_copy(update={"digest": digest})
    findings.raise_problems()
    return replace(cohort, scans=digested)


def _select(download: Download, found: Candidates, exclusions: Path | None) -> Cohort:
    people_out: set[str] = set()
    visits_out: set[str] = set()
    if exclusions is not None and exclusions.exists():
        with download.findings.attempt():
            people_out, visits_out = read_exclusions(exclusions, found.visits, download.findings)
    visits = found.visits.dropna(subset="visit")
    seen = set(visits["subject"])
    by_hand = people_out | (seen - set(visits["subject"][~visits["visit"].isin(visits_out)]))
    download.findings.excuse(
        lambda fault: (
            fault.subject in by_hand
            or (fault.in_table and bool(found.scans) and fault.subject not in seen)
        )
    )
    return select(found, download.settings, people_out, visits_out)


def _check_classes(cohort: Cohort, findings: Findings) -> None:
    labels = set(cohort.visits["label"])
    if empty := [name for name in cohort.description.classes if name not in labels]:
        reasons = Counter(cohort.excluded["reason"]).most_common()
        lost = ", ".join(f"{reason} ({count})" for reason, count in reasons) or "nothing"
        findings.problem(
            f"{f'nobody has the class {empty[0]}' if labels else 'the cohort is empty'}. "
            f"Left out: {lost}. Check the download and the data section of params.yaml"
        )


def _check_inputs(cohort: Cohort, findings: Findings) -> None:
    """A label under another name has a few values, each of which belongs to one class."""
    people = cohort.subjects()
    for column in cohort.description.inputs:
        labels = people.groupby(column)["label"]
        if 3 <= labels.ngroups <= 5 and labels.count().sum() >= 15 and labels.nunique().max() == 1:
            findings.problem(f"the input {column} is the label in disguise. Remove it from params")
