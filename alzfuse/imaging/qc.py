"""The limits of each QC measure, and the verdict on a visit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field, field_validator

from alzfuse.core.errors import did_you_mean
from alzfuse.core.settings import Settings


@dataclass(frozen=True)
class Limit:
    """`typical` is a good scan's value; the way from there to a limit ranks the scans."""

    least: float | None
    typical: float
    most: float | None
    reason: str
    excludes: bool = True

    def strain(self, value: float) -> float:
        """Zero at the typical value, and above one beyond a limit."""
        for bound, sign in ((self.least, -1), (self.most, 1)):
            if bound is not None and sign * (value - bound) > 0:
                return 1 + abs(value - bound) / max(abs(bound - self.typical), 1e-9)
        bound = self.least if value < self.typical else self.most
        if bound is None or bound == self.typical:
            return 0
        return (value - self.typical) / (bound - self.typical)


# In order of cause, since the first that fails is the reason that the metrics count.
LIMITS = {
    "t1_sharpness": Limit(2.45, 3.5, None, "the T1 is too blurred to be a T1"),
    "t1_edges_over_grain": Limit(7.0, 9.5, None, "the T1 is too noisy to be a T1"),
    "t1_gaps": Limit(None, 0, 0.1, "the T1 has no values in part of the brain"),
    "t1_coverage": Limit(0.85, 0.97, None, "the T1 misses part of the brain"),
    "cerebellum_coverage": Limit(0.7, 1, None, "the T1 misses the cerebellum"),
    "t1_fit": Limit(0.82, 0.93, None, "the T1 does not fit the template"),
    "mask_overlap": Limit(0.87, 0.95, None, "the brain mask does not fit the template's"),
    "t1_contrast": Limit(0.0, 0.5, None, "the brain does not have a T1's contrast"),
    "least_scale": Limit(0.7, 0.88, None, "the brain is implausibly small"),
    "most_scale": Limit(None, 0.98, 1.25, "the brain is implausibly large"),
    "shear": Limit(None, 0.04, 0.25, "the affine is implausibly sheared"),
    "relative_coverage": Limit(0.7, 1, None, "the T1 covers far less than the cohort's do"),
    "pet_fit": Limit(0.15, 0.7, None, "the PET does not resemble the T1"),
    "pet_peak": Limit(0.0, 0.3, None, "the PET is not aligned with the T1"),
    "reference_coverage": Limit(0.8, 1, None, "the PET misses the cerebellum"),
    "pet_coverage": Limit(0.9, 1, None, "the PET misses part of the brain"),
    "pet_stripes": Limit(None, 0.02, 0.15, "the PET has striped slices"),
    "off_target": Limit(None, 0.7, 1.2, "strong uptake around the brain", excludes=False),
    "frame_motion_mm": Limit(None, 1, 10, "the head moved far between frames", excludes=False),
}


class QcSettings(Settings):
    """`limits` replaces the allowed range of any measure, as `[least, most]`."""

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
    """A visit with `problems` is excluded; `flags` only ask for a look."""

    problems: list[str]
    flags: list[str]
    strains: dict[str, float]

    @property
    def strain(self) -> float:
        return max(self.strains.values(), default=float("inf"))


def judge(numbers: Mapping[str, Any], settings: QcSettings) -> Verdict:
    if "error" in numbers:
        return Verdict([numbers["error"]], [], {})
    limits = LIMITS | {
        name: replace(LIMITS[name], least=least, most=most)
        for name, (least, most) in settings.limits.items()
    }
    strains = {
        name: limit.strain(numbers[name]) for name, limit in limits.items() if name in numbers
    }
    broken = [limits[name] for name, strain in strains.items() if strain > 1]
    return Verdict(
        [limit.reason for limit in broken if limit.excludes],
        [limit.reason for limit in broken if not limit.excludes],
        strains,
    )
