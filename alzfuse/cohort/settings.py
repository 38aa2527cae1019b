"""The `data` section of params.yaml. Params are committed, so none of them may name a person."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from alzfuse.cohort.scan_settings import ScanSettings
from alzfuse.core.errors import did_you_mean
from alzfuse.core.settings import Settings
from alzfuse.tables.values import DateOrder

PetLevel = Literal["raw", "dynamic", "averaged", "standardized", "uniform_8mm", "uniform_6mm"]
Role = Literal["subject", "visit", "date", "label", "age", "sex", "site", "t1", "pet"]

# Each assay's table, and its markers' columns. The first three markers are the default.
ASSAYS = {
    "upenn": (
        "UPENN_PLASMA_FUJIREBIO_QUANTERIX",
        {
            "ptau217": "pT217_F",
            "ab42_ab40": "AB42_AB40_F",
            "ptau217_ab42": "pT217_AB42_F",
            "ab42": "AB42_F",
            "ab40": "AB40_F",
            "nfl": "NfL_Q",
            "gfap": "GFAP_Q",
            "nfl_fujirebio": "NfL_F",
            "gfap_fujirebio": "GFAP_F",
        },
    ),
    "c2n": (
        "C2N_PRECIVITYAD2_PLASMA",
        {
            "ptau217": "pT217_C2N",
            "ab42_ab40": "AB42_AB40_C2N",
            "ptau217_percent": "pT217_npT217_C2N",
            "nptau217": "npT217_C2N",
            "ab42": "AB42_C2N",
            "ab40": "AB40_C2N",
            "aps2": "APS2_C2N",
        },
    ),
}
# Diagnoses, and the scores from which they are made.
_LABEL_LIKE = re.compile(
    r"mmse|mmscore|minimental|diagnos|dementia|cdglobal|cdsob|sumbox|researchgroup"
    r"|(?:^|_)(?:cdr|dx)|(?:^|_)(?:label|group|class|stage|diag)(?:_|\d|$)|(?:cdr|dx)(?:_|$)"
)
NOT_AN_INPUT = "cannot be an input: diagnoses, CDR and MMSE define the label. Remove it"
_ONLY_FOR = {
    "classes": ("bids", "manifest"),
    "labels": ("bids", "manifest"),
    "columns": ("bids", "manifest"),
    "inputs": ("bids", "manifest"),
    "table": ("oasis1", "oasis2", "manifest"),
    "pet_minutes": ("adni", "bids", "manifest"),
    "pet_start_minutes": ("adni", "bids", "manifest"),
    "pet_milliseconds": ("adni", "bids", "manifest"),
    "reconstruction": ("bids",),
    "t1_variants": ("bids",),
    "pet_variants": ("bids",),
}


def is_label_like(name: str) -> bool:
    """Tell whether a column's name suggests a diagnosis, or a score that defines one."""
    words = re.sub(r"[\W_]+", "_", name.casefold())
    return bool(_LABEL_LIKE.search(words) or _LABEL_LIKE.search(words.replace("_", "")))


def names_input(pattern: str, name: str) -> bool:
    """Tell whether a shell pattern, or a marker's bare name, means the input `name`."""
    pattern = pattern.lower().replace(" ", "_")
    return fnmatchcase(name, pattern) or name == f"plasma.{pattern}"


def _not_a_label(name: str) -> str:
    if is_label_like(name):
        raise ValueError(f"{name!r} {NOT_AN_INPUT}")
    return name


def _class_name(name: str) -> str:
    if not re.fullmatch(r"[^\W\d_][\w+-]{0,29}", name):
        raise ValueError(
            f"should be a letter, then up to 29 letters, digits or _ + -, got {name!r}"
        )
    return name


Input = Annotated[str, Field(min_length=1), AfterValidator(_not_a_label)]
Marker = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$"), AfterValidator(_not_a_label)]
ClassName = Annotated[str, AfterValidator(_class_name)]
Days = Annotated[int, Field(ge=0, le=36_500, strict=True)]


class Windows(Settings):
    """How many days each may lie before or after the scan that anchors a visit."""

    t1: Days = 180
    diagnosis: Days = 180
    plasma: Days = 180


class PlasmaSettings(Settings):
    """Where ADNI's plasma is from: a known `assay` and `markers`, or a `table` and `columns`.

    With neither, the one known assay that was downloaded is used.
    """

    assay: Literal["upenn", "c2n"] | None = None
    markers: tuple[Marker, ...] | None = Field(None, min_length=1)
    table: str | None = Field(None, min_length=1)
    columns: dict[Marker, Input] = {}  # noqa: RUF012
    rows: dict[str, str] = {}  # noqa: RUF012
    date: str = "EXAMDATE"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.table) != bool(self.columns):
            raise ValueError("table and columns go together, as in columns: {ptau181: MY_COLUMN}")
        if self.table and (self.assay or self.markers):
            raise ValueError("give an assay and its markers, or a table and its columns, not both")
        known = {
            marker
            for assay, (_, columns) in ASSAYS.items()
            for marker in columns
            if self.assay in (None, assay)
        }
        for marker in self.markers or ():
            if marker not in known:
                raise ValueError(f"unknown marker {marker!r}: {did_you_mean(marker, known)}")
        return self


class DataSettings(ScanSettings):
    """The `data` section: the download's format, and who and what is read from it."""

    format: Literal["adni", "oasis1", "oasis2", "bids", "manifest"]
    images: tuple[Literal["t1", "pet"], ...] | None = None  # None: the kinds that were downloaded
    visits: Literal["all", "first", "pooled"] = "all"
    min_age: float | None = Field(None, ge=0, strict=True)
    max_age: float | None = Field(None, ge=0, strict=True)
    date_order: DateOrder | None = None
    windows: Windows = Windows()
    pet_level: PetLevel = "uniform_6mm"
    plasma: PlasmaSettings | None = PlasmaSettings()
    other_dementia: Literal["exclude", "keep"] = "exclude"
    table: str | None = Field(None, min_length=1)
    classes: tuple[ClassName, ClassName, ClassName] | None = None
    labels: dict[str, str | None] = {}  # noqa: RUF012
    columns: dict[Role, str] = {}  # noqa: RUF012
    inputs: tuple[Input, ...] = ()
    missing_codes: dict[str, tuple[float, ...]] = {}  # noqa: RUF012
    real_values: tuple[str, ...] = ()

    def codes_for(self, name: str) -> tuple[float, ...]:
        """List the values that mean "missing" in this input."""
        declared = self.missing_codes.items()
        return tuple(code for key, codes in declared if names_input(key, name) for code in codes)

    @property
    def class_names(self) -> tuple[str, str, str]:
        """The classes, in order of severity."""
        return self.classes or ("CN", "VMD" if self.format.startswith("oasis") else "MCI", "AD")

    @field_validator("labels", mode="before")
    @classmethod
    def _codes_as_text(cls, given: Any) -> Any:
        return {str(k): v for k, v in given.items()} if isinstance(given, dict) else given

    @field_validator("missing_codes", mode="before")
    @classmethod
    def _codes_by_input(cls, given: Any) -> Any:
        """A bare list is for every input, and a bare code is a list of one."""
        by_input = given if isinstance(given, dict) else {"*": given}
        return {
            key: [codes] if isinstance(codes, int | float) else codes
            for key, codes in by_input.items()
        }

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        faults = [
            f"{key} applies to the formats {', '.join(formats)}, not to {self.format}"
            for key, formats in _ONLY_FOR.items()
            if getattr(self, key) and self.format not in formats
        ]
        if len({name.casefold() for name in self.class_names}) < 3:
            faults.append("classes should be three different names")
        faults += [
            f"labels: {name!r} is not one of the classes, {', '.join(self.class_names)}"
            for name in self.labels.values()
            if name is not None and name not in self.class_names
        ]
        if self.max_age is not None and (self.min_age or 0) > self.max_age:
            faults.append("min_age should not be above max_age")
        if self.format.startswith("oasis") and "pet" in (self.images or ()):
            faults.append(f"images: {self.format} has no PET")
        if self.images == ("pet",):
            faults.append("images: PET is aligned through the T1, so write [t1, pet]")
        if faults:
            raise ValueError("; ".join(faults))
        return self
