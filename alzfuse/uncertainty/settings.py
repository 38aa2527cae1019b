"""The `uncertainty` section of params."""

from pydantic import Field

from alzfuse.core.errors import InputError
from alzfuse.core.settings import Settings
from alzfuse.papers.selection import is_three_stages


class UncertaintySettings(Settings):
    """The targets for conformal sets and decisions.

    `coverage` is the share of each class whose set should hold their class.

    `mci_recall` is the share of the middle of three stages, or the second of two classes, that
    decisions should find. Without it, the decision is the fusion's most probable class.
    """

    coverage: float = Field(0.9, ge=0.5, lt=1)
    mci_recall: float | None = Field(None, gt=0, le=1, strict=True)

    def check_target(self, class_count: int, ordered: bool) -> None:
        """Refuse an operating point that such classes do not have."""
        if self.mci_recall and not has_operating_point(class_count, ordered):
            raise InputError(
                "mci_recall needs two classes or three ordered ones, and the target has "
                f"{class_count}{'' if ordered else ' without an order'}. Set it to null"
            )


def has_operating_point(class_count: int, ordered: bool) -> bool:
    """Tell whether one class stands out as the one to find."""
    return class_count == 2 or is_three_stages(class_count, ordered)
