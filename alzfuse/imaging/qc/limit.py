"""The allowed range of a QC measure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limit:
    """A QC measure's allowed range, and the `reason` to give beyond it.

    `typical` is a good scan's value. Without `excludes`, a limit only flags a scan.
    """

    minimum: float | None
    typical: float
    maximum: float | None
    reason: str
    excludes: bool = True

    def qc_score(self, value: float) -> float:
        """Scale a value to rank scans: zero at the typical value, and above one beyond a limit."""
        for bound, sign in ((self.minimum, -1), (self.maximum, 1)):
            if bound is not None and sign * (value - bound) > 0:
                return 1 + abs(value - bound) / max(abs(bound - self.typical), 1e-9)
        bound = self.minimum if value < self.typical else self.maximum
        if bound is None or bound == self.typical:
            return 0
        return (value - self.typical) / (bound - self.typical)
