"""The `target` section of params.yaml: the question that a study asks."""

from itertools import pairwise
from typing import Any, Self

from pydantic import Field, model_validator

from alzfuse.cohort.names import Classes, Labels, Names, as_input
from alzfuse.core.errors import did_you_mean
from alzfuse.core.settings import Settings

CONVERSION_CLASSES = ("stable", "converter")


class TargetSettings(Settings):
    """What is predicted: the diagnosis, a `column`, or conversion to a later diagnosis.

    `labels` maps diagnoses, or the column's values, to `classes`, and `cuts` divides a numeric
    column into them. `among` keeps only people with these diagnoses. `defined_by` names the scans
    and inputs from which the column was made.
    """

    classes: Classes | None = None
    ordered: bool = True
    labels: Labels = {}  # noqa: RUF012
    among: Names = ()
    column: str | None = Field(None, min_length=1)
    cuts: tuple[float, ...] = ()
    defined_by: Names | None = None
    converts_to: str | None = None
    within_months: int | None = Field(None, ge=1, le=600, strict=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, given: Any) -> Any:
        """Presets list keys as null, since `dvc exp run -S` sets only those that are there."""
        if not isinstance(given, dict):
            return {} if given is None else given
        return {k: v for k, v in given.items() if v is not None or not cls.knows(k)}

    @model_validator(mode="after")
    def _asks_one_question(self) -> Self:
        classes = self.classes or ()
        rules = {
            "converts_to and within_months go together": (
                (self.converts_to is None) == (self.within_months is None)
            ),
            "give a column or converts_to, not both": not (self.column and self.converts_to),
            "a column needs classes, as in classes: [negative, positive]": (
                not self.column or classes
            ),
            "cuts and defined_by need a column": (
                self.column or (not self.cuts and self.defined_by is None)
            ),
            "give cuts or labels, not both": not (self.cuts and self.labels),
            "cuts should rise, and be one fewer than the classes": not self.cuts
            or (len(self.cuts) == len(classes) - 1 and all(a < b for a, b in pairwise(self.cuts))),
            "conversion has two classes, the stable one first, and no labels": (
                not self.converts_to or (len(classes) in (0, 2) and not self.labels)
            ),
            "labels needs classes": not self.labels or classes,
        }
        faults = [fault for fault, holds in rules.items() if not holds]
        faults += [
            f"labels: {name!r} is not one of the classes, {', '.join(classes)}"
            for name in self.labels.values()
            if classes and name not in (None, *classes)
        ]
        if faults:
            raise ValueError("; ".join(faults))
        return self

    @property
    def input(self) -> str:
        """The column under the name that it has as an input or a feature."""
        return as_input(self.column or "")

    def class_names(self, diagnoses: tuple[str, ...]) -> tuple[str, ...]:
        """The classes, given those of the data."""
        return self.classes or (CONVERSION_CLASSES if self.converts_to else self.among or diagnoses)

    def class_of_diagnosis(self, diagnoses: tuple[str, ...]) -> dict[str, str | None]:
        """Each diagnosis's class, or None where the target gives it none."""
        classes = () if self.column or self.converts_to else self.class_names(diagnoses)
        own = {name: name if name in classes else None for name in diagnoses}
        return own | (self.labels if classes else {})

    def faults(self, diagnoses: tuple[str, ...]) -> list[str]:
        """What does not fit the data's classes."""
        named = [("among", name) for name in self.among]
        if self.converts_to:
            named.append(("converts_to", self.converts_to))
        elif not self.column:
            made = self.labels.values()
            named += [("labels", name) for name in self.labels]
            named += [("classes", name) for name in self.classes or () if name not in made]
        faults = [
            f"target.{key}: {name!r} is not one of the data's classes: "
            + did_you_mean(name, diagnoses)
            for key, name in named
            if name not in diagnoses
        ]
        if faults:
            return faults
        if len(self.class_names(diagnoses)) < 2:
            return ["target.among: leaves one class. Add another, a column or converts_to"]
        milder = diagnoses[: diagnoses.index(self.converts_to)] if self.converts_to else diagnoses
        if not milder or set(self.among) - set(milder):
            return [
                f"target.among: should be milder than converts_to, {self.converts_to}, in the "
                f"order {', '.join(diagnoses)}"
            ]
        return []
