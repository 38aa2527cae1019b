"""What a normal person of the same age and head size would have, in their own regions."""

import numpy as np
import pandas as pd

from alzfuse.core.settings import Settings

ICV = "mri.icv.volume_ml"
OWN = r"\.(?:volume_ml|suvr_native)$"
MIN_PEOPLE = 10  # fewer cannot show a slope, and could be told from it


class AdjustedNorm(Settings):
    """A line in age and intracranial volume, and the SD about it of a new normal person."""

    intercept: float
    per_year: float
    per_ml: float
    sd: float

    def expected(self, table: pd.DataFrame) -> pd.Series:
        """The normal value for each row's age and head."""
        return self.intercept + self.per_year * table["age"] + self.per_ml * table[ICV]


def adjusted_norms(normal: pd.DataFrame) -> dict[str, AdjustedNorm]:
    """Fit a norm to the normal group for each volume and SUVR that enough of them have."""
    if ICV not in normal:  # there was no warp, or the target bars the T1
        return {}
    norms = {}
    for name in normal.filter(regex=OWN).columns.drop(ICV, errors="ignore"):
        age, icv, values = normal[["age", ICV, name]].dropna().to_numpy().T
        if (count := len(values)) >= MIN_PEOPLE and values.std() > 0:
            design = np.c_[age - age.mean(), icv - icv.mean()]
            slopes = np.linalg.lstsq(design, values - values.mean())[0]
            squares = np.square(values - values.mean() - design @ slopes).sum()
            intercept = values.mean() - slopes @ [age.mean(), icv.mean()]
            # The last factor allows for the line's own error.
            numbers = intercept, *slopes, np.sqrt(squares / (count - 3) * (1 + 3 / count))
            rounded = (float(f"{number:.4g}") for number in numbers)
            norms[name] = AdjustedNorm(**dict(zip(AdjustedNorm.model_fields, rounded, strict=True)))
    return norms
