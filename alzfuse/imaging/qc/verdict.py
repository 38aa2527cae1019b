"""The `qc` section of params, and the verdict on a visit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field, field_validator

from alzfuse.core.errors import did_you_mean
from alzfuse.core.settings import Settings
from alzfuse.imaging.qc.pet_limits import PET_LIMITS
from alzfuse.imaging.qc.t1_limits import T1_LIMITS

# In order of cause, since the first that fails is the reason that the metrics count.
LIMITS = T1_LIMITS | PET_LIMITS


class QcSettings(Settings):
    """The `qc` section of params.

    `most_failed` is the share of visits that may fail. `limits` replaces the allowed range of any
    measure, as `[least, most]`.
    """

    most_failed: float = Field(0.2, ge=0, le=1)
    limits: dict[str, tuple[float | None, float | None]] = {}  # noqa: RUF012

    @field_validator("limits")
    @classmethod
    def _known_measures(cls, limits: dict[str, Any]) -> dict[str, Any]:
        for name in limits:
            if name not in LIMITS:
                raise ValueError(f"unknown measure {name!r}: {did_you_mean(name, LIMITS)}")
        return limits


@dataclass(frozen=True)
class Verdict:
    """A visit's QC result: one with `problems` is excluded, and `flags` only ask for a look."""

    problems: list[str]
    flags: list[str]
    qc_scores: dict[str, float]

    @property
    def qc_score(self) -> float:
        """The worst measure's score, or infinity for a visit without measures."""
        return max(self.qc_scores.values(), default=float("inf"))


def judge(numbers: Mapping[str, Any], settings: QcSettings) -> Verdict:
    """Compare a visit's QC measures, as `qc.json` has them, with their limits."""
    limits = LIMITS | {
        name: replace(LIMITS[name], least=least, most=most)
        for name, (least, most) in settings.limits.items()
    }
    qc_scores = {
        name: limit.qc_score(numbers[name]) for name, limit in limits.items() if name in numbers
    }
    broken = [limits[name] for name, qc_score in qc_scores.items() if qc_score > 1]
    errors = [numbers["error"]] if "error" in numbers else []
    return Verdict(
        [limit.reason for limit in broken if limit.excludes] + errors,
        [limit.reason.format_map(numbers) for limit in broken if not limit.excludes],
        qc_scores,
    )
