"""What a source's reader finds, before the rules that all sources share decide who is kept."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.matching import nearest, within
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.sources import title

AGES = (18, 120)
SEXES = {"F": "F", "M": "M", "female": "F", "male": "M", "woman": "F", "man": "M"}


class Dated(NamedTuple):
    """Measures as rows of `subject`, `day` and values, and the matching window in days."""

    rows: pd.DataFrame
    window: int


@dataclass
class Candidates:
    """The visits that a reader found, before the eligibility rules.

    `visits` is as in `Cohort`, with a `day` that orders a person's visits. Someone with nothing to
    anchor a visit has one row without a `visit`.

    `unfit` maps each reason for leaving visits out to its rows; a visit is counted under the first
    that applies. `history` holds every known diagnosis as `subject, day, label`. `classes` is set
    where the data, and not params, decide them. `dated` has the measures that were matched by date.
    """

    visits: pd.DataFrame
    history: pd.DataFrame
    unfit: dict[str, pd.Series] = field(default_factory=dict)
    scans: dict[str, dict[str, Scan]] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    notes: dict[str, int | float | str] = field(default_factory=dict)
    classes: tuple[str, ...] | None = None
    dated: list[Dated] = field(default_factory=list)

    def add_dated(self, rows: pd.DataFrame, window: int) -> None:
        """Give each visit the values of its person's nearest row within `window` days."""
        matched = within(nearest(self.visits, rows), window).drop(columns="gap")
        self.visits = pd.concat([self.visits, matched], axis=1)
        self.dated.append(Dated(rows, window))

    def match(self, name: str, rows: pd.DataFrame, window: int) -> pd.DataFrame:
        """Match each visit to the nearest of `rows` within `window` days.

        The gap is kept as `<name>_gap_days`, and the notes count what other windows would give.
        """
        matched = nearest(self.visits, rows)
        for days in (90, 180, 365):
            self.notes[f"{name}_within_{days}_days"] = int((matched["gap"].abs() <= days).sum())
        matched = within(matched, window)
        self.visits[f"{name}_gap_days"] = matched["gap"]
        return matched

    def add_scans(self, images: dict[str, pd.DataFrame], download: Download, no_t1: str) -> None:
        """Give each visit its PET and the nearest other scans. Rows are `subject, day, scan`."""
        settings = download.settings
        scans = {"t1": self.match("t1", images["t1"], settings.windows.t1)["scan"]}
        reasons = {"t1": no_t1}
        if "pet" in images:
            scans["pet"] = within(nearest(self.visits, images["pet"]), 0)["scan"]
        for name, pet in settings.pets.items():
            scans[name] = self.match(name, images[name], pet.days)["scan"]
            reasons[name] = f"no {title(name)} within {pet.days} days"
        for kind, matched in scans.items():
            if kind in reasons and kind not in settings.optional:
                self.unfit[reasons[kind]] = matched.isna()
            for row, scan in matched.dropna().items():
                if kind == "t1" or "t1" not in settings.optional or pd.notna(scans["t1"][row]):
                    self.scans.setdefault(self.visits.at[row, "visit"], {})[kind] = scan
        paired = {scan for own in self.scans.values() for scan in own.values()}
        for kind, rows in images.items():
            other = "PET scan" if kind == "t1" else "visit with a T1"
            for scan in (scan for scan in rows["scan"] if scan not in paired):
                download.pass_over(scan.files, f"a {title(kind)} that no {other} is paired with")


def anchors(
    images: dict[str, pd.DataFrame], without_scans: pd.DataFrame, settings: DataSettings
) -> pd.DataFrame:
    """Choose the rows that make visits: each PET, or else each T1, or else those `without_scans`.

    Someone who lacks an optional scan gets the next kind of row.
    """
    rows = images.get("pet", images.get("t1", without_scans))
    if "pet" in images and "pet" in settings.optional:
        paired = within(nearest(rows, images["t1"]), settings.windows.t1)["scan"].notna()
        t1 = images["t1"][~images["t1"]["subject"].isin(rows["subject"][paired])]
        rows = pd.concat([rows[paired | ("t1" not in settings.optional)], t1], ignore_index=True)
    if images and "t1" in settings.optional:
        others = without_scans[~without_scans["subject"].isin(rows["subject"])]
        rows = pd.concat([rows, others], ignore_index=True)
    return rows
