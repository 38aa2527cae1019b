"""The keys of the `data` section that say which scans are chosen, and how they are timed."""

from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from alzfuse.cohort.names import Names
from alzfuse.core.settings import Settings

PetLevel = Literal["raw", "dynamic", "averaged", "standardized", "uniform_8mm", "uniform_6mm"]
Reference = Literal["inferior_cerebellum", "whole_cerebellum", "cerebellar_grey", "pons"]
Tracer = Annotated[str, Field(pattern=r"^[A-Za-z0-9\[][\w \[\]-]*$")]
Days = Annotated[int, Field(ge=0, le=36_500, strict=True)]
Fwhm = Annotated[float, Field(ge=2, le=15, strict=True)]
FWHM_OF_LEVEL = {"uniform_8mm": 8.0, "uniform_6mm": 6.0}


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

    `reference` is for SUVR in the person's own regions, and by default the usual one for the
    tracer. `pet_fwhm` is the PET's resolution in mm, which ADNI's uniform levels imply.

    The variants are parts of BIDS file names, such as `acq-mprage`, the preferred one first.
    """

    tracer: Tracer = "AV1451"
    reference: Reference | None = None
    pet_fwhm: Fwhm | None = None
    reconstruction: str | None = None
    t1_variants: Names = ()
    pet_variants: Names = ()


class FurtherPet(TimingSettings):
    """An entry of `data.pets`. It is the nearest scan of its tracer within `days` of a visit.

    The other keys are as in `data`. By default, the level is the study's, and the reference region
    is the usual one for the tracer.
    """

    tracer: Tracer
    reference: Reference | None = None
    pet_fwhm: Fwhm | None = None
    days: Days = 180
    pet_level: PetLevel | None = None
    reconstruction: str | None = None
    pet_variants: Names = ()


class ScaleSettings(Settings):
    """An entry of `data.scales`: `slope` times an SUVR of `scan`, plus `intercept`.

    `target` and `reference` are NIfTI masks in MNI152, in the raw data's folder.
    """

    scan: str = "pet"
    target: str = Field(min_length=1)
    reference: str = Field(min_length=1)
    slope: FiniteFloat = 1
    intercept: FiniteFloat = 0
