"""From a folder of raw data to a cohort, or to the list of what to mend."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.eligibility import select
from alzfuse.cohort.exclusions import read_exclusions
from alzfuse.cohort.indicators import with_indicators
from alzfuse.cohort.pet.scans import with_timing
from alzfuse.cohort.readers.adni.reader import read_adni, warn_of_advisories
from alzfuse.cohort.readers.bids.reader import read_bids
from alzfuse.cohort.readers.candidates import Candidates
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.formats import refuse_another_format
from alzfuse.cohort.readers.manifest import read_manifest
from alzfuse.cohort.readers.masks import with_scales
from alzfuse.cohort.readers.oasis import read_oasis
from alzfuse.cohort.readers.own_tables import check_coverage, join_tables
from alzfuse.cohort.screening import screen_inputs
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.sources import is_scan, source_of, title
from alzfuse.cohort.target import with_target
from alzfuse.cohort.target_settings import TargetSettings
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
DESCRIBING = ("age", "sex", "site", "cdr", "mmse", "berkeley_suvr")


def read_cohort(
    root: Path,
    settings: DataSettings,
    exclusions: Path | None = None,
    target: TargetSettings | None = None,
) -> tuple[Cohort | None, Findings]:
    """Read a download as far as possible, and return the cohort and the findings.

    The cohort may be relied on only if there are no problems.

    `exclusions` lists people and visits to leave out; the file need not exist. The `target` is
    checked and its column is read, but the cohort keeps its diagnoses: see `with_target`.
    """
    findings, cohort, target = Findings(), None, target or TargetSettings()
    settings = _with_column(settings, target)
    with findings.attempt():
        download = Download(root, settings, findings)
        refuse_another_format(download)
        found = READERS[settings.format](download)
        join_tables(found, download)
        cohort = with_timing(_select(download, found, exclusions), download)
        cohort = with_scales(with_indicators(cohort), download)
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
            _check_optional(cohort, settings, findings)
            check_coverage(cohort, settings.tables, findings)
            if not is_scan(source_of(target.input)):  # else it is known only after preprocessing
                with_target(cohort, target)
    return cohort, findings


def _with_column(settings: DataSettings, target: TargetSettings) -> DataSettings:
    """The target's column is read as an input is, unless every study has it."""
    name = target.input
    prefix, dot, _ = name.partition(".")
    if not target.column or name in DESCRIBING or source_of(name) != "table":
        return settings
    changes: dict[str, Any] = {}
    if dot and (table := settings.tables.get(prefix)):
        columns = (*table.columns, target.column.partition(".")[2])
        changes["tables"] = settings.tables | {
            prefix: table.model_copy(update={"columns": columns})
        }
    else:
        changes["inputs"] = (*settings.inputs, target.column)
    return settings.model_copy(update=changes)


def _check_optional(cohort: Cohort, settings: DataSettings, findings: Findings) -> None:
    kinds = cohort.scan_kinds()
    for kind in (*settings.optional, *settings.pets) if len(cohort.visits) else ():
        if is_scan(kind) and kind not in kinds:
            findings.problem(f"nobody in the cohort has a {title(kind)}. Remove {kind} from data")
    if "t1" in settings.optional and (needed := set(kinds) - set(settings.optional)):
        findings.problem(f"data.optional: PET needs the T1, so add {' and '.join(sorted(needed))}")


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
