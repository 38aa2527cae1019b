"""A cohort's QC: a verdict per visit, as a table and as a page with the worst first."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzfuse.cohort.cohort import Cohort
from alzfuse.core.files import write_text
from alzfuse.core.templates import render
from alzfuse.imaging.qc.distributions import distributions
from alzfuse.imaging.qc.losses import Losses
from alzfuse.imaging.qc.titles import measure_title
from alzfuse.imaging.qc.verdict import (
    QcSettings,
    Verdict,
    against_usual_minutes,
    judge,
    usual_minutes_by_prefix,
)

MIN_WHOLE_COVERAGE = 0.8
DROPPED = "dropped_"
SUMMARISED = (
    *("t1_alignment", "t1_noise", "t1_ghosting", "relative_coverage", "icv_ml"),
    *("smaller_hippocampus_ml", "pet_fit", "off_target", "frame_motion_mm"),
)


def measures(numbers: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the measures of a `qc.json`, without its errors."""
    errors = ("error", "detail", "error_in")
    return {k: v for k, v in numbers.items() if k.rpartition(".")[2] not in errors}


def dropped_scans(table: pd.DataFrame, cohort: Cohort) -> dict[str, list[str]]:
    """Read from `qc.csv`, indexed by visit, which scans each loses. PET goes with the T1."""
    failed = table.filter(regex=f"^{DROPPED}").notna().rename(columns=lambda c: c[len(DROPPED) :])
    return {
        visit: list(cohort.scans.get(visit, ()) if row.get("t1") else row.index[row])
        for visit, row in failed[failed.any(axis=1)].iterrows()
    }


def typical_coverage(coverages: list[float]) -> float:
    """Return the median share of the brain that pre-aligned volumes cover, or 1 without any."""
    return float(np.median(coverages or [1]))


def partial_coverage(coverages: list[float]) -> float | None:
    """Return the typical coverage if that is only a part of the brain, and else None."""
    typical = typical_coverage(coverages)
    return typical if typical < MIN_WHOLE_COVERAGE else None


def relative_coverage(numbers: Mapping[str, Any], typical: float) -> dict[str, float]:
    """Compare a pre-aligned volume's coverage with its cohort's, as a QC measure to add."""
    own = numbers.get("aligned_coverage")
    return {} if own is None else {"relative_coverage": own / max(typical, 1e-9)}


def _with_own_keys(numbers: Mapping[str, Any]) -> dict[str, Any]:
    """Point a further PET's messages to its own section of params, which the reader cannot know."""
    renamed = dict(numbers)
    for name, value in numbers.items():
        if (pet := name.rpartition(".")[0]) and isinstance(value, str):
            renamed[name] = value.replace("data.pet_", f"data.pets.{pet}.pet_")
    return renamed


@dataclass(frozen=True)
class Review:
    """The QC measures and the verdict of each visit of a cohort."""

    numbers: dict[str, dict[str, Any]]
    verdicts: dict[str, Verdict]
    partial_coverage: float | None
    settings: QcSettings

    @classmethod
    def of(
        cls,
        measured: Mapping[str, Mapping[str, Any]],
        settings: QcSettings,
        optional: Collection[str] = (),
    ) -> "Review":
        """Judge every visit, with its coverage and PET minutes compared with the cohort's."""
        numbers = {visit: _with_own_keys(each) for visit, each in measured.items()}
        coverages = [n["aligned_coverage"] for n in numbers.values() if "aligned_coverage" in n]
        typical = typical_coverage(coverages)
        usual = usual_minutes_by_prefix(numbers.values())
        for each in numbers.values():
            each |= relative_coverage(each, typical) | against_usual_minutes(each, usual)
        verdicts = {visit: judge(each, settings, optional) for visit, each in numbers.items()}
        return cls(numbers, verdicts, partial_coverage(coverages), settings)

    @property
    def failed(self) -> list[str]:
        """The names of the visits that are excluded, or that lose an optional scan."""
        return [visit for visit, each in self.verdicts.items() if each.problems or each.dropped]

    def table(self) -> pd.DataFrame:
        """Return a row per visit, with a blank `reason` if it stays.

        The column `dropped_<scan>` has the reason why an optional scan is not used.
        """
        rows = [
            {
                "visit": visit,
                "reason": next(iter(verdict.problems), None),
                "flags": "; ".join(verdict.flags),
                **{DROPPED + scan: reason for scan, reason in verdict.dropped.items()},
                **measures(self.numbers[visit]),
            }
            for visit, verdict in self.verdicts.items()
        ]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["visit", "reason", "flags"])

    def write_page(
        self,
        path: Path,
        pictures: str,
        synthetic: bool,
        losses: Losses,
        sites: Mapping[str, str] = {},
    ) -> None:
        """Write the HTML page. `pictures` is the path from it to the visits' folders."""
        order = sorted(
            self.verdicts.items(),
            key=lambda v: (not (v[1].problems or v[1].dropped), -v[1].qc_score, v[0]),
        )
        limits = self.settings.all_limits()
        judged = {v: {name: self.numbers[v][name] for name in each.qc_scores} for v, each in order}
        values = pd.DataFrame.from_dict(judged, "index", dtype=float)
        page = render(
            "imaging/qc/review.html",
            review=self,
            order=order,
            title=measure_title,
            limits=limits,
            sites=sites,
            summarised=[name for name in SUMMARISED if name in values],
            distributions=distributions(values, sites, limits),
            pictures=pictures,
            synthetic=synthetic,
            losses=losses,
        )
        write_text(path, page)
