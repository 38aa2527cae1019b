"""The keys of the `data` section that say which scans are chosen, and how they are timed."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from alzfuse.core.settings import Settings


class TimingSettings(Settings):
    """Which minutes of a PET are used.

    `pet_minutes` is the window after injection. `pet_start_minutes` is the time from injection to
    the first frame, where the files lack it or a static scan's would be refused. `pet_milliseconds`
    admits sidecars whose times are in milliseconds.
    """

    pet_minutes: tuple[float, float] | None = None
    pet_start_minutes: float | None = Field(None, ge=0, le=480, strict=True)
    pet_milliseconds: bool = False

    @model_validator(mode="after")
    def _window_runs_forward(self) -> Self:
        if self.pet_minutes and not 0 <= self.pet_minutes[0] < self.pet_minutes[1]:
            raise ValueError("pet_minutes should be a start and a later end, such as [75, 105]")
        return self


class ScanSettings(TimingSettings):
    """Which scans are used.

    The variants are parts of BIDS file names, such as `acq-mprage`, the preferred one first.
    """

    tracer: str = Field("AV1451", pattern=r"^[A-Za-z0-9\[][\w \[\]-]*$")
    reconstruction: str | None = None
    t1_variants: tuple[str, ...] = ()
    pet_variants: tuple[str, ...] = ()

    @field_validator("t1_variants", "pet_variants", mode="before")
    @classmethod
    def _one_as_a_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given
