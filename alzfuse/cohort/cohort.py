"""What every reader returns: a table of visits, their scans, and who was left out and why."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import model_validator

from alzfuse.cohort.barred import why_barred
from alzfuse.cohort.names import written_as
from alzfuse.cohort.pet_measures import PetMeasure, further_references
from alzfuse.cohort.scan_settings import Reference
from alzfuse.cohort.sources import in_order
from alzfuse.cohort.target_settings import TargetSettings
from alzfuse.core.files import read_csv, read_json, write_csv, write_json
from alzfuse.core.settings import Settings

TEXT_COLUMNS = ("subject", "visit", "label", "sex", "site", "reason", "diagnosis", "later_label")
EXCLUSION_COLUMNS = ["subject", "visit", "label", "reason"]

PROSPECTIVE_FILE = "prospective.csv"

Geometry = Literal["header", "oasis-t88-masked", "oasis-t88", "oasis-raw", "oasis-subj"]
# These volumes come extracted, corrected and aligned, so no engine runs on them.
PREALIGNED: Geometry = "oasis-t88-masked"


class FrameTimes(Settings):
    """What a PET's files say of its frames, in seconds on one clock. Any of it may be unknown."""

    starts: tuple[float, ...] = ()
    durations: tuple[float, ...] = ()
    injection: float | None = None


class Scan(Settings):
    """One acquisition, as files relative to the raw data's root.

    `files` holds an image, an Analyze pair, one 3D file per PET frame, or a DICOM series.
    `geometry` says what settles the orientation: the header, or the kind of OASIS image.
    `times` come from a PET's sidecar; DICOM holds its own. The two `pet_` fields are the params.
    `averaged` is whether a PET's frames were averaged already, if its archive says so.
    """

    files: tuple[str, ...]
    dicom: bool = False
    geometry: Geometry = "header"
    times: FrameTimes = FrameTimes()
    pet_minutes: tuple[float, float] | None = None
    pet_start_minutes: float | None = None
    averaged: bool | None = None
    digest: str = ""

    @model_validator(mode="before")
    @classmethod
    def _as_stored_by_0_1(cls, given: Any) -> Any:
        """Version 0.1 stored only each frame's seconds within the window."""
        if isinstance(given, dict) and "frame_seconds" in given:
            given = dict(given)
            given["times"] = {"durations": given.pop("frame_seconds") or ()}
        return given


class Description(Settings):
    """Facts about a study that name nobody.

    `inputs` are the visit columns that a model may read beside age and sex: plasma markers as
    `plasma.<marker>`, other measures by their own name. All other columns only describe. `levels`
    gives each text input's indicators, by level.

    Until a target is applied, `classes` are the diagnoses. `optional` are the scans that a person
    may lack. `tracers` and `measures` have an entry for each PET.
    """

    format: str
    classes: tuple[str, ...]
    diagnoses: tuple[str, ...] = ()
    target: TargetSettings = TargetSettings()
    inputs: tuple[str, ...] = ()
    levels: dict[str, dict[str, str]] = {}  # noqa: RUF012
    optional: tuple[str, ...] = ()
    tracers: dict[str, str] = {}  # noqa: RUF012
    measures: dict[str, PetMeasure] = {}  # noqa: RUF012
    synthetic: bool = False
    pooled_visits: bool = False  # people are scored on all their visits, not only the first
    notes: dict[str, int | float | str] = {}  # noqa: RUF012

    @property
    def references(self) -> dict[str, Reference]:
        """The reference region of each further PET."""
        return further_references(self.measures)

    def written_as(self, name: str) -> str:
        """Name the text column that an indicator stands for. Any other input is itself."""
        return written_as(name, self.levels)

    def allowed(self, names: Iterable[str]) -> list[str]:
        """Keep the inputs and features that the target does not bar."""
        return [name for name in names if not self.why_barred(name)]

    def why_barred(self, name: str) -> str:
        """Say why the target bars an input or a scan. It is empty if it does not."""
        return why_barred(self.written_as(name), self.target, self.tracers)


@dataclass(frozen=True)
class Cohort:
    """The people and visits of a study, with their scans.

    `visits` has a row per eligible visit, each person's earliest first, with the columns `subject`,
    `visit` (unique, and safe as a folder name), `label`, `age`, `sex` (F or M), `site`, the
    description's `inputs`, and any that only describe. A person's visits share one label.

    `scans` maps a visit to its `t1`, `pet` and further PET. `excluded` has a row per visit, or per
    person without one, that was left out. Its `reason` is counted in the metrics, so it never holds
    an id, a date or a path.

    `prospective` has each first `visit`'s dated measures, matched only to rows that are no later
    than its scans. A conversion target uses these.
    """

    description: Description
    visits: pd.DataFrame
    scans: dict[str, dict[str, Scan]] = field(default_factory=dict)
    excluded: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=EXCLUSION_COLUMNS))
    prospective: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["visit"]))

    def subjects(self) -> pd.DataFrame:
        """Return a row per person, from their earliest visit."""
        return self.visits.drop_duplicates("subject").sort_values("subject", ignore_index=True)

    def labels(self) -> pd.Series:
        """Return the class names, indexed by subject."""
        return self.subjects().set_index("subject")["label"]

    def sites(self) -> dict[str, str]:
        """Return the site of each subject who has one."""
        return self.subjects().set_index("subject")["site"].dropna().astype(str).to_dict()

    def with_description(self, **changes: Any) -> "Cohort":
        """Change some fields of the description."""
        return replace(self, description=self.description.model_copy(update=changes))

    def without(self, reasons: dict[str, str]) -> "Cohort":
        """Leave out visits, each for its reason."""
        gone = self.visits["visit"].isin(reasons)
        rows = self.visits.assign(reason=self.visits["visit"].map(reasons))[gone]
        return replace(
            self,
            visits=self.visits[~gone].reset_index(drop=True),
            scans={visit: scans for visit, scans in self.scans.items() if visit not in reasons},
            excluded=pd.concat([self.excluded, rows[EXCLUSION_COLUMNS]], ignore_index=True),
        )

    def without_scans(self, dropped: Mapping[str, Collection[str]]) -> "Cohort":
        """Keep every visit, but without the scans that are named for it."""
        scans = {
            visit: {kind: scan for kind, scan in own.items() if kind not in dropped.get(visit, ())}
            for visit, own in self.scans.items()
        }
        return replace(self, scans={visit: own for visit, own in scans.items() if own})

    def scan_kinds(self) -> tuple[str, ...]:
        """List the scans that anyone has, the T1 first."""
        return in_order(kind for scans in self.scans.values() for kind in scans)

    def save(self, folder: Path) -> None:
        """Write the cohort into a folder, as CSV and JSON files."""
        write_json(folder / "description.json", self.description.model_dump())
        write_csv(folder / "visits.csv", self.visits)
        write_csv(folder / "excluded.csv", self.excluded)
        if len(self.prospective):
            write_csv(folder / PROSPECTIVE_FILE, self.prospective)
        scans = {
            visit: {kind: scan.model_dump() for kind, scan in scans.items()}
            for visit, scans in self.scans.items()
        }
        write_json(folder / "scans.json", scans)

    @classmethod
    def load(cls, folder: Path) -> "Cohort":
        """Read what `save` wrote."""
        scans = {
            visit: {kind: Scan(**scan) for kind, scan in scans.items()}
            for visit, scans in read_json(folder / "scans.json").items()
        }
        description = Description(**read_json(folder / "description.json"))
        names = ["visits.csv", "excluded.csv"]
        if (folder / PROSPECTIVE_FILE).exists():
            names.append(PROSPECTIVE_FILE)
        text = (*TEXT_COLUMNS, *description.levels)
        visits, *others = (read_csv(folder / name, text).copy() for name in names)  # as one block
        return cls(description, visits, scans, *others)
