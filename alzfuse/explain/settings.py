"""The `explain` section of params."""

from pydantic import Field

from alzfuse.core.settings import Settings


class ExplainSettings(Settings):
    """Every branch is explained, and the `benchmark` models named here.

    `right` and `wrong` count the people pictured, and `occluded` those of each class that are
    scored with a region replaced.
    """

    benchmark: tuple[str, ...] = ("trifuse",)
    right: int = Field(6, ge=0, le=50)
    wrong: int = Field(3, ge=0, le=50)
    occluded: int = Field(10, ge=0)
