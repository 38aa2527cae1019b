"""The `qc` section of params, and the verdict on a visit."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field, field_validator

from alzfuse.cohort.pet.minutes import Minutes, against_usual, measured_minutes, usual_minutes
from alzfuse.core.errors import did_you_mean
from alzfuse.core.settings import Settings
from alzfuse.imaging.qc.anatomy_limits import ANATOMY_LIMITS
from alzfuse.imaging.qc.limit import Limit
from alzfuse.imaging.qc.pet_limits import PET_LIMITS
from alzfuse.imaging.qc.t1_limits import T1_LIMITS

# In order of cause, since the first that fails is the reason that the metrics count.
LIMITS = T1_LIMITS | ANATOMY_LIMITS | PET_LIMITS


class QcSettings(Settings):
    """The `qc` section of params.

    `most_failed` is the share of visits that may fail. `limits` replaces the allowed range of any
    measure, as `[minimum, maximum]`.
    """

    most_failed: float = Field(0.2, ge=0, le=1)
    limits: dict[str, tuple[float | None, float | None]] = {}  # noqa: RUF012

    def all_limits(self) -> dict[str, Limit]:
        """Return every measure's limits, with these in place of the defaults."""
        return LIMITS | {
            name: replace(LIMITS[name], minimum=low, maximum=high)
            for name, (low, high) in self.limits.items()
        }

    @field_validator("limits")
    @classmethod
    def _check_limits(cls, limits: dict[str, Any]) -> dict[str, Any]:
        for name, (low, high) in limits.items():
            if name not in LIMITS:
                raise ValueError(f"unknown measure {name!r}: {did_you_mean(name, LIMITS)}")
            if None not in (low, high) and low > high:
                raise ValueError(f"{name} should be [minimum, maximum], got [{low:g}, {high:g}]")
        return limits


@dataclass(frozen=True)
class Verdict:
    """A visit's QC result: one with `problems` is excluded, and `flags` only ask for a look.

    `dropped` has the optional scans that failed, each with its reason. The visit stays.
    """

    problems: list[str]
    flags: list[str]
    qc_scores: dict[str, float]
    dropped: dict[str, str]

    @property
    def qc_score(self) -> float:
        """The worst measure's score, or infinity for a visit without measures."""
        return max(self.qc_scores.values(), default=float("inf"))

    @property
    def worst(self) -> str:
        """The name of that measure."""
        return max(self.qc_scores, key=self.qc_scores.__getitem__, default="")


def judge(
    numbers: Mapping[str, Any], settings: QcSettings, optional: Collection[str] = ()
) -> Verdict:
    """Compare a visit's QC measures, as `qc.json` has them, with their limits."""
    limits = settings.all_limits()
    verdict = Verdict([], [], {}, {})
    for pet, own in by_prefix(numbers).items():
        prefix, whose = (f"{pet}.", f"{pet}: ") if pet else ("", "")
        scores = {name: limit.qc_score(own[name]) for name, limit in limits.items() if name in own}
        broken = [name for name, score in scores.items() if score > 1]
        faults = [
            (pet or ("pet" if name in PET_LIMITS else "t1"), limits[name].reason)
            for name in broken
            if limits[name].excludes
        ]
        if "error" in own:
            faults.append((pet or own.get("error_in", "t1"), own["error"]))
        for scan, reason in faults:
            if scan in optional:
                verdict.dropped.setdefault(scan, whose + reason)
            else:
                verdict.problems.append(whose + reason)
        flagged = (limits[name] for name in broken if not limits[name].excludes)
        verdict.flags.extend(whose + limit.reason.format_map(own) for limit in flagged)
        verdict.qc_scores.update({prefix + name: score for name, score in scores.items()})
    return verdict


def by_prefix(numbers: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Split QC measures by further PET. Those of the T1 and `pet` are under the empty name."""
    found: dict[str, dict[str, Any]] = {"": {}}
    for name, value in numbers.items():
        prefix, _, own = name.rpartition(".")
        found.setdefault(prefix, {})[own] = value
    return found


def usual_minutes_by_prefix(visits: Iterable[Mapping[str, Any]]) -> dict[str, Minutes | None]:
    """Find the minutes after injection that most of each PET's scans span."""
    spans: dict[str, list[Minutes | None]] = {}
    for numbers in visits:
        for prefix, own in by_prefix(numbers).items():
            spans.setdefault(prefix, []).append(measured_minutes(own))
    return {prefix: usual_minutes(each) for prefix, each in spans.items()}


def against_usual_minutes(
    numbers: Mapping[str, Any], usual: Mapping[str, Minutes | None]
) -> dict[str, float]:
    """Compute each PET's QC measure of overlap with its `usual` minutes."""
    return {
        f"{prefix}.{name}".lstrip("."): value
        for prefix, own in by_prefix(numbers).items()
        for name, value in against_usual(own, usual.get(prefix)).items()
    }
