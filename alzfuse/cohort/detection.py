"""The `data` settings that a download settles by itself. What it leaves open is not guessed."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from alzfuse.cohort.pet.tracers import EARLY, TAU_TRACERS
from alzfuse.cohort.readers.adni.images import find_series
from alzfuse.cohort.readers.adni.listings import read_listings
from alzfuse.cohort.readers.adni.reader import pet_kinds
from alzfuse.cohort.readers.adni.tables import StudyTables
from alzfuse.cohort.readers.bids.clinica import labelled_by_cdr
from alzfuse.cohort.readers.bids.images import find_tracers
from alzfuse.cohort.readers.bids.reader import dataset_folder, open_clinical_tables
from alzfuse.cohort.readers.columns import ADNI_GROUPS, USUAL_NAMES
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.formats import detect_format
from alzfuse.cohort.readers.manifest import open_manifest
from alzfuse.cohort.scan_settings import PetLevel
from alzfuse.cohort.settings import ASSAYS, DataSettings
from alzfuse.cohort.severity import RANKS
from alzfuse.tables.findings import Findings, Refusal
from alzfuse.tables.table import Table

OASIS1_MIN_AGE = 60


@dataclass
class Detected:
    """Keys of the `data` section, and a sentence on each choice. Neither names a person."""

    data: dict[str, Any] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)

    def choose(self, reason: str, **keys: Any) -> None:
        """Set keys of the section, and record why."""
        self.data |= keys
        self.reasons.append(reason)


def detect_settings(root: Path) -> Detected:
    """Detect a download's format, and the settings that its reader needs.

    Only an unknown or ambiguous format is an error. Reading the cohort reports other faults.
    """
    download, found = Download(root, DataSettings(format="manifest"), Findings()), Detected()
    format = detect_format(download)
    found.choose(f"The format is {format}, by the download's file names.", format=format)
    download.settings = DataSettings(**found.data)
    steps = {
        "adni": (_adni_pet, _adni_plasma),
        "bids": (_bids_classes, _bids_pet),
        "manifest": (_manifest_classes,),
        "oasis1": (_oasis1_age,),
    }
    for step in steps.get(format, ()):
        with suppress(Refusal):
            step(download, found)
    return found


def _oasis1_age(_: Download, found: Detected) -> None:
    found.choose(
        f"People under {OASIS1_MIN_AGE} are left out: none of OASIS-1's has dementia, so age "
        "alone would tell them apart.",
        min_age=OASIS1_MIN_AGE,
    )


def _adni_pet(download: Download, found: Detected) -> None:
    series = find_series(download)
    pets = [each for each in series if each.is_pet and each.scan()]
    kinds = pet_kinds(pets, read_listings(download, series))
    if not (tracer := _choose_tracer({tracer for tracer, _ in kinds.values()}, found)):
        return
    people = {
        level: len({each.rid for each, kind in kinds.items() if kind == (tracer, level)})
        for level in reversed(get_args(PetLevel))  # the most processed wins a tie
    }
    level = max(people, key=people.__getitem__)
    others = [other for other, count in people.items() if count and other != level]
    why = f"no other ({', '.join(others)}) covers more people" if others else "there is no other"
    found.choose(f"The PET level is {level}: {why}.", pet_level=level)


def _bids_pet(download: Download, found: Detected) -> None:
    _choose_tracer(find_tracers(download, dataset_folder(download)), found)


def _choose_tracer(tracers: Collection[str], found: Detected) -> str | None:
    """The only tracer, or the only one for tau, which the PET features are made for."""
    if not tracers:
        return None
    usable = [name for name in tracers if EARLY not in name.upper()]
    tau = [name for name in usable if name in TAU_TRACERS]
    present = ", ".join(sorted(tracers))
    if len(candidates := tau or usable) != 1:
        found.choose(
            f"PET is left out, since the download does not settle the tracer ({present}). To use "
            "PET, set data.tracer, remove data.images and add a PET branch.",
            images=["t1"],
        )
        return None
    (tracer,) = candidates
    why = f"the only {'tau' if tau else 'usable'} one of {present}"
    found.choose(
        f"The PET tracer is {tracer}, {why if len(tracers) > 1 else 'the only one found'}.",
        tracer=tracer,
    )
    return tracer


def _adni_plasma(download: Download, found: Detected) -> None:
    tables = StudyTables(download)
    assays = [assay for assay, (title, _) in ASSAYS.items() if tables.find(title)]
    if len(assays) == 1:
        (assay,) = assays
        found.choose(f"The plasma assay is {assay}, the only one found.", plasma={"assay": assay})
    elif assays:
        found.choose(
            f"Plasma is left out, since the assays {' and '.join(assays)} cannot be mixed. To use "
            f"one, set data.plasma to {{assay: {assays[0]}}}, and add plasma.* to a model.",
            plasma=None,
        )


def _manifest_classes(download: Download, found: Detected) -> None:
    _choose_classes([open_manifest(download)], found)


def _bids_classes(download: Download, found: Detected) -> None:
    tables = open_clinical_tables(download, dataset_folder(download))
    if "label" not in labelled_by_cdr(download.settings, *tables).columns:
        _choose_classes(tables, found)


def _choose_classes(tables: Collection[Table], found: Detected) -> None:
    """Labels of known order become the classes, unless they already read as CN, MCI, AD."""
    labels = {
        label.casefold(): label
        for table in tables
        if (column := table.find(*USUAL_NAMES["label"]))
        for label in sorted(table.text(column).dropna().unique(), reverse=True)
    }
    default = DataSettings(format="manifest").class_names
    meanings = {name.casefold(): name for name in default}
    meanings |= {name.casefold(): meaning for name, meaning in ADNI_GROUPS.items()}
    if {meanings.get(label) for label in labels} == set(default):
        return
    ranks = {RANKS.get(label) for label in labels}
    if None not in ranks and len(ranks) == len(labels) >= 2:
        classes = [labels[label] for label in sorted(labels, key=RANKS.__getitem__)]
        found.choose(
            f"The classes are {', '.join(classes)}, in their usual order of severity.",
            classes=classes,
        )
