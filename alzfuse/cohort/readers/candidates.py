"""What a source's reader finds, before the rules that all sources share decide who is kept."""

from dataclasses import dataclass, field

import pandas as pd

from alzfuse.cohort.cohort import Scan
from alzfuse.cohort.readers.download import Download
from alzfuse.cohort.readers.matching import nearest, within

AGES = (18, 120)
SEXES = {"F": "F", "M": "M", "female": "F", "male": "M", "woman": "F", "man": "M"}


@dataclass
class Candidates:
    """The visits that a reader found, before the eligibility rules.

    `visits` is as in `Cohort`, with a `day` that orders a person's visits. Someone with nothing to
    anchor a visit has one row without a `visit`.

    `unfit` maps each reason for leaving visits out to its rows; a visit is counted under the first
    that applies. `history` holds every known diagnosis as `subject, day, label`. `classes` is set
    where the data, and not params, decide them.
    """

    visits: pd.DataFrame
    history: pd.DataFrame
    unfit: dict[str, pd.Series] = field(default_factory=dict)
    scans: dict[str, dict[str, Scan]] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    notes: dict[str, int | float | str] = field(default_factory=dict)
    classes: tuple[str, str, str] | None = None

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
        """Give each visit its PET and the nearest T1, from rows of `subject, day, scan`."""
        scans = {"t1": self.match("t1", images["t1"], download.settings.windows.t1)["scan"]}
        self.unfit[no_t1] = scans["t1"].isna()
        if "pet" in images:
            scans["pet"] = nearest(self.visits, images["pet"])["scan"]
        for kind, matched in scans.items():
            for row, scan in matched.dropna().items():
                self.scans.setdefault(self.visits.at[row, "visit"], {})[kind] = scan
        paired = set(scans["t1"])
        for scan in images["t1"]["scan"]:
            if scan not in paired:
                download.pass_over(scan.files, "a T1 that no PET scan is paired with")
