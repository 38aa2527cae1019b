"""The `data` section of params.yaml. Params are committed, so none of them may name a person."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from alzfuse.cohort.barred import DEFINES_THE_LABEL, is_label_like, refusal
from alzfuse.cohort.names import Classes, Labels, Names, codes_as_text, names_input
from alzfuse.cohort.parcels import ICV, own_regions
from alzfuse.cohort.pet.tracers import PATHOLOGY, tracer_name
from alzfuse.cohort.pet_measures import PetMeasure
from alzfuse.cohort.scan_settings import (
    FWHM_OF_LEVEL,
    Days,
    FurtherPet,
    PetLevel,
    Reference,
    ScaleSettings,
    ScanSettings,
)
from alzfuse.core.errors import did_you_mean
from alzfuse.core.settings import Settings
from alzfuse.tables.values import DateOrder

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
USUAL_REFERENCES: dict[str, Reference] = {"amyloid": "whole_cerebellum", "metabolism": "pons"}
# These start the names of other inputs, or of columns, files and steps.
_TAKEN_NAMES = (
    *get_args(Role),
    "plasma",
    "mri",
    "qc",
    "table",
    "ucsf",
    "mask",
    "picture",
    "anatomy",
    "grey",
)
_ONLY_FOR = {
    "classes": ("bids", "manifest"),
    "labels": ("bids", "manifest"),
    "sexes": ("bids", "manifest"),
    "columns": ("bids", "manifest"),
    "pets": ("adni", "bids", "manifest"),
    "table": ("oasis1", "oasis2", "manifest"),
    "pet_minutes": ("adni", "bids", "manifest"),
    "pet_start_minutes": ("adni", "bids", "manifest"),
    "pet_milliseconds": ("adni", "bids", "manifest"),
    "reconstruction": ("bids",),
    "t1_variants": ("bids",),
    "pet_variants": ("bids",),
}


def _not_a_label(name: str) -> str:
    if is_label_like(name):
        raise ValueError(refusal(name, DEFINES_THE_LABEL))
    return name


def _not_taken(name: str) -> str:
    if name in _TAKEN_NAMES:
        raise ValueError(f"the name {name!r} is taken. Choose another")
    return name


Column = Annotated[str, Field(min_length=1), AfterValidator(_not_a_label)]
Marker = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$"), AfterValidator(_not_a_label)]
Prefix = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,29}$"), AfterValidator(_not_taken)]


class Windows(Settings):
    """How many days a T1, diagnosis or plasma sample may lie from a visit's anchor scan."""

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
    columns: dict[Marker, Column] = {}  # noqa: RUF012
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


class TableSettings(Settings):
    """An entry of `data.tables`. `file` lies in the raw data's folder.

    `subject`, `visit` and `date` name its columns. With `date`, a visit gets the nearest row within
    `days`. `columns` has the names or patterns of those that become inputs. A number outside
    `range`, as from a failed run, is missing.
    """

    file: str = Field(min_length=1)
    subject: str | None = Field(None, min_length=1)
    visit: str | None = Field(None, min_length=1)
    date: str | None = Field(None, min_length=1)
    days: Days = 180
    columns: Names = ("*",)
    range: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _joins_one_way(self) -> Self:
        if self.visit and self.date:
            raise ValueError("give visit or date, not both")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range should be a minimum and a greater maximum, such as [0.5, 6]")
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
    classes: Classes | None = None
    labels: Labels = {}  # noqa: RUF012
    sexes: Annotated[dict[str, Literal["F", "M"]], BeforeValidator(codes_as_text)] = {}  # noqa: RUF012
    columns: dict[Role, str] = {}  # noqa: RUF012
    inputs: Names = ()
    tables: dict[Prefix, TableSettings] = {}  # noqa: RUF012
    pets: dict[Prefix, FurtherPet] = Field({}, max_length=3)
    scales: dict[Prefix, ScaleSettings] = Field({}, max_length=10)
    optional: Names = ()
    missing_codes: dict[str, tuple[float, ...]] = {}  # noqa: RUF012
    real_values: tuple[str, ...] = ()

    def codes_for(self, name: str) -> tuple[float, ...]:
        """List the values that mean "missing" in this input."""
        declared = self.missing_codes.items()
        return tuple(code for key, codes in declared if names_input(key, name) for code in codes)

    @property
    def class_names(self) -> tuple[str, ...]:
        """The diagnoses, in order of severity if they have one."""
        return self.classes or ("CN", "VMD" if self.format.startswith("oasis") else "MCI", "AD")

    @property
    def tracers(self) -> dict[str, str]:
        """The tracer of `pet`, unless `images` omits it, and of each further PET."""
        pets: dict[str, Any] = {"pet": self} if "pet" in (self.images or ["pet"]) else {}
        return {name: tracer_name(pet.tracer) for name, pet in (pets | self.pets).items()}

    @property
    def measures(self) -> dict[str, PetMeasure]:
        """The reference region and the resolution of each PET."""
        found = {}
        for name, tracer in self.tracers.items():
            pet = self.for_pet(name) if name in self.pets else self
            usual = USUAL_REFERENCES.get(PATHOLOGY.get(tracer, ""), "inferior_cerebellum")
            known = FWHM_OF_LEVEL.get(pet.pet_level) if self.format == "adni" else None
            found[name] = PetMeasure(reference=pet.reference or usual, fwhm=pet.pet_fwhm or known)
        return found

    def for_pet(self, name: str) -> "DataSettings":
        """These settings, with a further PET's in place of those of `pet`."""
        pet = self.pets[name]
        own = {key: value for key, value in pet if key in type(self).model_fields}
        return self.model_copy(update=own | {"pet_level": pet.pet_level or self.pet_level})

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
        if faults := faults + self._scan_faults():
            raise ValueError("; ".join(faults))
        return self

    def _scan_faults(self) -> list[str]:
        pets = ("pet", *self.pets)
        scans = ("t1", *pets)
        faults = [
            f"optional: {name!r} is not a scan: {did_you_mean(name, scans)}"
            for name in self.optional
            if name not in (*scans, "plasma")  # which is optional anyway
        ]
        faults += [
            f"{name} names both a PET and a table" for name in self.pets if name in self.tables
        ]
        faults += [
            f"scales.{name}.scan: {scale.scan!r} is not a PET: {did_you_mean(scale.scan, pets)}"
            for name, scale in self.scales.items()
            if scale.scan not in pets
        ]
        faults += [
            f"scales: {name} is the name of a region. Choose another"
            for name in self.scales
            if name in (ICV, *own_regions())
        ]
        if self.pets and self.images == ():
            faults.append("pets: PET is aligned through the T1, which images omits")
        if len(set(self.tracers.values())) < len(self.tracers):
            faults.append("pets: two PET scans have one tracer. Set tracer, or images to [t1]")
        return faults
