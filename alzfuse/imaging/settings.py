"""The `preprocess` and `features` sections of params."""

from typing import Literal

from pydantic import Field

from alzfuse.core.settings import Settings

Registration = Literal["torch", "ants", "flirt"]
WarpEngine = Literal["torch", "coarse", "ants"]


class PreprocessSettings(Settings):
    """The `preprocess` section: each step's engine. The paper's are synthstrip, fast and flirt.

    Without `warp`, as in the paper, nobody's own regions are found.
    """

    extract: Literal["deepbet", "synthstrip"] = "deepbet"
    bias: Literal["n4", "fast"] = "n4"
    registration: Registration = Field("torch", alias="register")
    warp: WarpEngine | None = None


class FeatureSettings(Settings):
    """The `features` section. Without `additions`, only the fusion paper's features are kept."""

    additions: bool = True
