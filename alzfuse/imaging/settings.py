"""The `preprocess` and `features` sections of params."""

from typing import Literal

from pydantic import Field

from alzfuse.core.settings import Settings

Registration = Literal["torch", "ants", "flirt"]


class PreprocessSettings(Settings):
    """The engine of each step. The fusion paper's are synthstrip, fast and flirt."""

    extract: Literal["deepbet", "synthstrip"] = "deepbet"
    bias: Literal["n4", "fast"] = "n4"
    registration: Registration = Field("torch", alias="register")


class FeatureSettings(Settings):
    """Without `additions`, the features are Table 7's alone."""

    additions: bool = True
