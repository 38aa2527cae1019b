"""A cohort's QC: a verdict per visit, as a table and as a page with the worst first."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.cohort.pet.minutes import against_usual, measured_minutes, usual_minutes
from alzfuse.core.files import write_text
from alzfuse.core.templates import render
from alzfuse.imaging.qc.losses import Losses
from alzfuse.imaging.qc.verdict import QcSettings, Verdict, judge

WHOLE_BRAIN = 0.8


def partial_coverage(coverages: list[float]) -> float | None:
    """The median share of the brain that aligned volumes cover, if that is only a part."""
    typical = float(np.median(coverages or [1]))
    return typical if typical < WHOLE_BRAIN else None


@dataclass(frozen=True)
class Review:
    numbers: dict[str, dict[str, Any]]
    verdicts: dict[str, Verdict]
    partial_coverage: float | None

    @classmethod
    def of(cls, measured: Mapping[str, Mapping[str, Any]], settings: QcSettings) -> "Review":
        """An already aligned volume's coverage, and a PET's minutes, are judged by the cohort's."""
        numbers = {visit: dict(each) for visit, each in measured.items()}
        aligned = [each for each in numbers.values() if "aligned_coverage" in each]
        coverages = [each["aligned_coverage"] for each in aligned]
        typical = max(float(np.median(coverages or [1])), 1e-9)
        for each in aligned:
            each["relative_coverage"] = each["aligned_coverage"] / typical
        usual = usual_minutes(map(measured_minutes, numbers.values()))
        for each in numbers.values():
            each |= against_usual(each, usual)
        verdicts = {visit: judge(each, settings) for visit, each in numbers.items()}
        return cls(numbers, verdicts, partial_coverage(coverages))

    @property
    def failed(self) -> list[str]:
        return [visit for visit, verdict in self.verdicts.items() if verdict.problems]

    def table(self) -> pd.DataFrame:
        """`reason` is blank for a visit that passed."""
        rows = [
            {
                "visit": visit,
                "reason": next(iter(verdict.problems), None),
                "flags": "; ".join(verdict.flags),
                **{k: v for k, v in self.numbers[visit].items() if k not in ("error", "detail")},
            }
            for visit, verdict in self.verdicts.items()
        ]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["visit", "reason", "flags"])

    def write_page(self, path: Path, pictures: str, synthetic: bool, losses: Losses) -> None:
        """`pictures` is the folder of the visits' folders, as seen from the page."""
        order = sorted(
            self.verdicts.items(), key=lambda v: (not v[1].problems, -v[1].qc_score, v[0])
        )
        page = render(
            "imaging/qc/review.html",
            review=self,
            order=order,
            pictures=pictures,
            synthetic=synthetic,
            losses=losses,
        )
        write_text(path, page)
