"""What each column of a study's features means."""

import pandas as pd

from alzfuse.cohort.cohort import Description
from alzfuse.cohort.readers.adni.inputs import MEASURES, UCSF
from alzfuse.cohort.sources import source_of
from alzfuse.imaging.dictionary import describe_feature, describe_own_feature

DEMOGRAPHICS = {
    "age": ("Age at the first visit", "years"),
    "sex": ("Sex: 0 for women, 1 for men", ""),
}
OASIS = {
    "educ": ("Education, as OASIS records it", ""),
    "ses": ("Socioeconomic status, from 1 (highest) to 5", ""),
    "etiv": ("Estimated total intracranial volume", "ml"),
    "nwbv": ("Whole-brain volume, as a share of the intracranial volume", ""),
    "asf": ("Atlas scaling factor", ""),
}
MARKERS = {
    "ptau217": "p-tau217",
    "nptau217": "non-phosphorylated tau217",
    "ptau217_percent": "ratio of p-tau217 to non-phosphorylated tau217",
    "ptau217_ab42": "ratio of p-tau217 to Aβ42",
    "ab42": "Aβ42",
    "ab40": "Aβ40",
    "ab42_ab40": "ratio of Aβ42 to Aβ40",
    "nfl": "neurofilament light",
    "gfap": "GFAP",
}
AS_GIVEN = "as in the raw data"


def feature_dictionary(features: pd.DataFrame, study: Description) -> pd.DataFrame:
    """A row per column of `features`: `source`, `description`, `unit` and the count `missing`."""
    rows = [
        ("demographics" if name in DEMOGRAPHICS else source_of(name), *_describe(name, study))
        for name in features
    ]
    index = pd.Index(features.columns, name="feature")
    table = pd.DataFrame(rows, index, ["source", "description", "unit"])
    return table.assign(missing=features.isna().sum())


def _describe(name: str, study: Description) -> tuple[str, str]:
    known = DEMOGRAPHICS | (OASIS if study.format.startswith("oasis") else {})
    if name.startswith("plasma."):
        marker = name.removeprefix("plasma.")
        return f"Plasma {MARKERS.get(marker, marker)}", AS_GIVEN
    if (text := study.written_as(name)) != name:
        level = next(level for level, column in study.levels[text].items() if column == name)
        return f"1 if {text} is {level}, and otherwise 0", ""
    if study.format == "adni":
        known |= {each: (measure.description, "") for each, measure in MEASURES.items()}
        if name.startswith(UCSF):
            table = study.notes["freesurfer_table"]
            return f"{name.removeprefix(UCSF).upper()} of {table}: see ADNI's DATADIC", AS_GIVEN
    found = known.get(name) or describe_feature(name, study.references)
    found = found or describe_own_feature(name, study.measures)
    return found or (f"The raw data's column {name}", AS_GIVEN)
