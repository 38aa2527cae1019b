"""The keys of the `data` section that say which scans are chosen, and how they are timed."""

from typing import Self

from pydantic import Field, model_validator

from alzfuse.core.settings import Settings


class ScanSettings(Settings):
    tracer: str = Field("AV1451", pattern=r"^[A-Za-z0-9\[][\w \[\]-]*$")
    pet_minutes: tuple[float, float] | None = None
    reconstruction: str | None = None

    @model_validator(mode="after")
    def _window_runs_forward(self) -> Self:
        if self.pet_minutes and not 0 <= self.pet_minutes[0] < self.pet_minutes[1]:
            raise ValueError("pet_minutes should be a start and a later end, such as [75, 105]")
        return self
