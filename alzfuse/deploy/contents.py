"""What `model.json` holds: everything about an exported model but its fitted weights."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field, model_validator

from alzfuse.cohort.names import Classes, written_as
from alzfuse.cohort.pet_measures import PetMeasure, further_references
from alzfuse.cohort.scan_settings import FurtherPet, Reference
from alzfuse.cohort.settings import Prefix
from alzfuse.cohort.sources import Requirements
from alzfuse.core.revisions import Versions, step_versions
from alzfuse.core.settings import Settings
from alzfuse.fusion.settings import SoftDecision
from alzfuse.imaging.qc.verdict import QcSettings
from alzfuse.imaging.settings import FeatureSettings, PreprocessSettings
from alzfuse.models.contract import Model
from alzfuse.models.reduced import fit_name
from alzfuse.models.registry import ModelName
from alzfuse.uncertainty.calibration import Calibration
from alzfuse.uncertainty.patterns import Pattern, all_patterns, pattern_for
from alzfuse.uncertainty.settings import UncertaintySettings

Split = tuple[int, int]  # a repeat and a fold
BASELINE = "baselines."  # before the name of a baseline, among the fits
SCAN_STEPS = ("t1", "anatomy", "pet", "features")


class Software(Settings):
    """`made_with` has the revisions, libraries and plugin digests that made the fits."""

    alzfuse: str
    made_with: Versions


def prediction_versions(models: Iterable[Model], with_scans: bool) -> Versions:
    """The installed versions of all code between a raw scan and these models' probabilities."""
    found = step_versions(["fit", *SCAN_STEPS * with_scans])
    for model in models:
        found |= model.versions()
    return found


def tracer_key(pet: str) -> str:
    """The key of a PET's tracer in a study's `acquisition`."""
    return "tracer" if pet == "pet" else f"{pet}_tracer"


class ExportedModel(Requirements):
    """`recipe` has every default filled in; `columns` are those it was fitted on, in order.

    `code` lists what it runs from outside alzfuse. `training_rows` is the sign that its files hold
    people's inputs, if there is one.
    """

    recipe: dict[str, Any]
    columns: tuple[str, ...]
    voxels: bool = False
    code: tuple[str, ...] = ()
    training_rows: str = ""


class ExportedBranch(ExportedModel):
    """A model that has a share of the fusion."""

    weight: float = Field(gt=0)


class Origin(Settings):
    """The study. `aligned_coverage` is the share of the brain in its T88 volumes, if it had any."""

    format: str
    synthetic: bool
    people: dict[str, int]
    acquisition: dict[str, str]
    pet_minutes: tuple[float, float] | None = None
    labels: dict[str, str | None]
    label_column: str | None = None
    label_cuts: tuple[float, ...] = ()
    missing_codes: dict[str, tuple[float, ...]] = {}  # noqa: RUF012
    aligned_coverage: float | None = Field(gt=0)


class Contents(Settings):
    """`inputs` are the plasma and table measures that a branch reads. Those in `sometimes_missing`
    were missing for someone in the study too, so the branches have learned to do without them.
    `levels` has the indicators of each text input. A person whose `optional` scan fails QC is
    predicted without it. `question` words a target other than the diagnosis.

    `baselines` run only in an external validation, and only they read `baseline_inputs`.
    """

    software: Software
    origin: Origin
    classes: Classes
    ordered: bool = True
    question: str = ""
    inputs: tuple[str, ...]
    levels: dict[str, dict[str, str]] = {}  # noqa: RUF012
    optional: tuple[str, ...] = ()
    pets: dict[Prefix, FurtherPet] = {}  # noqa: RUF012
    pet_measures: dict[str, PetMeasure] = {}  # noqa: RUF012
    sometimes_missing: tuple[str, ...]
    preprocess: PreprocessSettings
    qc: QcSettings
    features: FeatureSettings
    soft_decision: SoftDecision
    uncertainty: UncertaintySettings
    fits: tuple[Split, ...] = Field(min_length=1)
    branches: dict[ModelName, ExportedBranch] = Field(min_length=1)
    calibrations: dict[str, Calibration]
    baselines: dict[ModelName, ExportedModel] = {}  # noqa: RUF012
    baseline_inputs: tuple[str, ...] = ()
    harmonised_sites: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _every_pattern_is_calibrated(self) -> Self:
        for name in (pattern.name for pattern in self.patterns):
            folds = self.calibrations[name].folds if name in self.calibrations else ()
            if tuple((each.repeat, each.fold) for each in folds) != self.fits:
                raise ValueError(f"calibrations: {name!r} should have scores for each of the fits")
        return self

    @property
    def with_training_rows(self) -> dict[str, str]:
        """The branches whose files hold people's inputs, each with the sign of it."""
        return {name: b.training_rows for name, b in self.branches.items() if b.training_rows}

    @property
    def exported(self) -> dict[str, ExportedModel]:
        """The branches and the baselines, by the name of their fits."""
        return {**self.branches, **{BASELINE + name: b for name, b in self.baselines.items()}}

    @property
    def all_inputs(self) -> tuple[str, ...]:
        return self.inputs + self.baseline_inputs

    @property
    def fit_names(self) -> list[str]:
        """The folders of fits: each model's, and one for each set of scans that it can lack."""
        return [fit_name(name, each) for name, b in self.exported.items() for each in b.reduced()]

    @property
    def references(self) -> dict[str, Reference]:
        return further_references(self.pet_measures)

    @property
    def weights(self) -> dict[str, float]:
        return {name: branch.weight for name, branch in self.branches.items()}

    @property
    def patterns(self) -> list[Pattern]:
        return all_patterns(self.branches, self.weights)

    @property
    def sources(self) -> tuple[str, ...]:
        """All that the model can use."""
        return self.patterns[0].uses

    @property
    def markers(self) -> list[str]:
        return [name for name in self.inputs if name.startswith("plasma.")]

    @property
    def measures(self) -> list[str]:
        return [name for name in self.inputs if name not in self.markers]

    def written_as(self, name: str) -> str:
        """The text column that an indicator stands for. Any other input is itself."""
        return written_as(name, self.levels)

    @property
    def written_inputs(self) -> list[str]:
        """The inputs as a person's are given."""
        return list(dict.fromkeys(map(self.written_as, self.inputs)))

    def pattern_for(self, has: set[str]) -> Pattern | None:
        return pattern_for(has, self.branches, self.weights)
