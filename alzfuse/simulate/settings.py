"""The `synthetic` section of params."""

from pydantic import Field

from alzfuse.core.settings import Settings

NOTICE = "SYNTHETIC.txt"  # marks a download as made up


class SyntheticSettings(Settings):
    """The synthetic cohort's size, seed and strength of disease.

    `effect` scales all that the stage does to a person; at 0 the labels mean nothing.
    `without_pet` is the share of people with no tau PET. `amyloid` gives everyone an amyloid PET.
    """

    subjects: int = Field(60, ge=12, le=10_000)
    seed: int = Field(1, ge=0)
    effect: float = Field(1.0, ge=0, le=3)
    without_pet: float = Field(0, ge=0, le=0.9)
    amyloid: bool = False
