"""A study's PET scans with their sidecars and its window, whatever the format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath

from alzfuse.cohort.cohort import Cohort, Scan
from alzfuse.cohort.pet.minutes import (
    MIN_SHARED,
    Minutes,
    format_minutes,
    shared_minutes,
    usual_minutes,
)
from alzfuse.cohort.pet.sidecars import Pet, entities, read_pet, sidecar_name
from alzfuse.cohort.pet.timing import WINDOW, frame_weights, minutes_after_injection, retiming
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.sources import is_pet
from alzfuse.tables.findings import Refusal


class Sidecars:
    """Finds an image's JSON sidecars: that of its own name or, in BIDS, all it inherits."""

    def __init__(self, download: Download) -> None:
        self.download = download
        self.by_folder: dict[PurePosixPath, list[str]] = {}
        for name in sorted((name for name in download.files if name.endswith(".json")), key=len):
            self.by_folder.setdefault(PurePosixPath(name).parent, []).append(name)

    def read(self, scan: Scan) -> Pet:
        """Read and merge a PET scan's sidecars."""
        name = scan.files[0]
        folders = reversed(PurePosixPath(name).parents)
        nearby = [each for folder in folders for each in self.by_folder.get(folder, ())]
        if self.download.settings.format == "bids":
            own = entities(name).items()
            found = [n for n in nearby if n.endswith("pet.json") and entities(n).items() <= own]
        else:
            shared = {sidecar_name(each) for each in scan.files}  # none, if frames are files
            found = [each for each in nearby if shared == {each} and not scan.dicom]
        self.download.account(found)
        return read_pet(self.download.root, name, found)


def with_timing(cohort: Cohort, download: Download) -> Cohort:
    """Add frame timing to the cohort's PET scans, and record a problem where it is unfit.

    DICOM is judged later, when it is read.
    """
    for kind in filter(is_pet, cohort.scan_kinds()):
        cohort = _timed(cohort, kind, download.for_pet(kind))
    return cohort


def _timed(cohort: Cohort, kind: str, download: Download) -> Cohort:
    pets = {visit: scans[kind] for visit, scans in cohort.scans.items() if kind in scans}
    sidecars, spans = Sidecars(download), {}
    for visit, scan in pets.items():
        with _recording_refusals(download, visit, scan):
            pets[visit] = scan = sidecars.read(scan).timed(scan, download.settings)
            if not scan.dicom:
                frame_weights(scan)
                spans[visit] = minutes_after_injection(scan)
                if note := retiming(scan):
                    what = f"{download.with_pet_keys(note)}. Exclude it if it is an early scan"
                    download.findings.warn(what, visit)
    known = {visit: span for visit, span in spans.items() if span}
    notes = dict(cohort.description.notes)
    notes[f"{kind}_with_frame_timing"] = sum(bool(scan.times.durations) for scan in pets.values())
    if minutes := download.settings.pet_minutes or _usual_minutes(known, download):
        notes[f"{kind}_minutes"] = format_minutes(minutes)
    timed = {visit: cohort.scans[visit] | {kind: scan} for visit, scan in pets.items()}
    return replace(cohort.with_description(notes=notes), scans=cohort.scans | timed)


@contextmanager
def _recording_refusals(download: Download, visit: str, scan: Scan) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        where, name = refusal.finding.where, scan.files[0]
        detail = f" ({where})" if where not in ("", name) else ""
        download.findings.problem(
            download.with_pet_keys(refusal.finding.what), f"{visit}, {name}{detail}"
        )


def _usual_minutes(spans: dict[str, Minutes], download: Download) -> Minutes | None:
    """Find the usual minutes, and report each scan outside them. For DICOM, QC does so later."""
    if not (usual := usual_minutes(spans.values())):
        return None
    for visit, (start, end) in spans.items():
        if shared_minutes((start, end), usual) < MIN_SHARED:
            download.findings.problem(
                "a PET shares no minute after injection with most others. "
                f"Set {download.with_pet_keys(WINDOW)}, or exclude the visit",
                f"{visit}: minutes {start:.0f} to {end:.0f}, against {format_minutes(usual)}",
            )
    return usual
