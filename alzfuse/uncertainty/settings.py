"""The `uncertainty` section of params."""

from pydantic import Field

from alzfuse.core.settings import Settings


class UncertaintySettings(Settings):
    """The targets for conformal sets and decisions.

    `coverage` is the share of each class whose set should hold their class.

    `mci_recall` is the share of the middle class that decisions should find. Without it, the
    decision is the fusion's most probable class.
    """

    coverage: float = Field(0.9, ge=0.5, lt=1)
    mci_recall: float | None = Field(None, gt=0, le=1, strict=True)
