"""Params that run on a given download and on this machine, for `alzfuse init` without a preset."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from alzfuse.cohort.barred import is_label_like
from alzfuse.cohort.cohort import PREALIGNED, Cohort
from alzfuse.cohort.detection import Detected, detect_settings
from alzfuse.cohort.folds import FoldSettings, min_class_size
from alzfuse.cohort.read import read_cohort
from alzfuse.cohort.readers.columns import UNREAD
from alzfuse.cohort.settings import DataSettings
from alzfuse.core.pool import gpu_count
from alzfuse.models.contract import DEMOGRAPHICS
from alzfuse.tables.findings import Findings, printable

Section = dict[str, Any]

MIN_NETWORK_PEOPLE = 200
MAX_FAILED_QC = 0.2
MAX_COLUMNS_NAMED = 20
# The people that the smallest class needs, then folds.k and folds.inner.
FOLD_CHOICES = ((10, 5, 5), (5, 3, 3), (0, 3, 2))
BASELINE = "age_sex"
IMAGE_BRANCHES = {"t1": "mri", "pet": "pet"}

TEMPLATE = """\
# Chosen by `alzfuse init` for this download and machine. docs/params.md explains every key.

synthetic: null
data:{data}
# The question. With these values it is the diagnosis: see docs/questions.md.
target: {{classes: null, ordered: true, column: null,
         among: null, converts_to: null, within_months: null}}
preprocess: {{extract: deepbet, bias: n4, register: torch, warp: {warp}}}
qc: {{most_failed: {most_failed}}}
features: {{additions: true}}
folds: {folds}

# The models that are fused.
branches:{branches}

# The models that they should beat.
baselines:{baselines}

benchmark: {{}}
explain: {{right: 6, wrong: 3}}

fusion:{fusion}

stack: {{primary_anchor: tabular}}
uncertainty: {{coverage: 0.9, mci_recall: null}}
# `primary` is the one comparison planned in advance. Settle it before you see any result.
evaluate: {{metric: macro_f1, primary: {primary}, replicates: 2000}}
"""


@dataclass(frozen=True)
class Choice:
    """Params for a download. Nothing in them names a person.

    Attributes:
        text: The content of `params.yaml`.
        choices: What was chosen and why, a line for each.
        problems: What must be mended before the study can run.
    """

    text: str
    choices: list[str]
    problems: list[str]


def choose_params(download: Path) -> Choice:
    """Look at a download and at this machine, and write params that run on both.

    Raises:
        InputError: If the download is in no known format, or in several.
    """
    detected = detect_settings(download)
    cohort, findings = _read(download, detected)
    problems = list(dict.fromkeys(f"{printable(each.what)}." for each in findings.problems))
    if problems:
        problems.append("`alzfuse check` shows where each of these lies.")
    choices = [*detected.reasons, *_cohort_lines(cohort), *_unread_columns(findings)]
    if cohort is None or cohort.visits.empty:
        cohort = None
        choices.append(
            "The cohort could not be read, so the models read only age and sex. Once the download "
            "is mended, run `alzfuse init` with a new folder for models that suit it."
        )
    folds = _choose_folds(cohort, choices, problems)
    branches, baselines = choose_models(cohort, bool(gpu_count()), choices)
    weights = _fusion_weights(list(branches))
    primary = ["fusion", "tab"] if len(branches) > 1 else ["tab", BASELINE]
    if len(branches) > 1:
        shares = ", ".join(f"{name} {weight:g}" for name, weight in weights.items())
        choices.append(f"The fusion's weights are {shares}.")
    choices.append(f"The comparison planned in advance is {primary[0]} against {primary[1]}.")
    text = TEMPLATE.format(
        data=_block(detected.data),
        warp="torch" if cohort is None or _is_raw(cohort) else "null",
        most_failed=MAX_FAILED_QC,
        folds=_flow(folds),
        branches="".join(f"\n  {name}:{_block(model, 4)}" for name, model in branches.items()),
        baselines=_block(baselines),
        fusion=_block({f"w_{name}": weight for name, weight in weights.items()}),
        primary=_flow(primary),
    )
    return Choice(text, choices, problems)


def _is_raw(cohort: Cohort) -> bool:
    """Whether no T1 is pre-aligned, so that heads have their own size and can be warped."""
    return all(visit["t1"].geometry != PREALIGNED for visit in cohort.scans.values())


def choose_models(
    cohort: Cohort | None, has_gpu: bool, choices: list[str]
) -> tuple[Section, Section]:
    """Choose the `branches` and `baselines` that a cohort allows, and say why in `choices`."""
    inputs, scans = (_inputs(cohort), _scan_kinds(cohort)) if cohort else ([], [])
    baselines: Section = {BASELINE: {"model": "logistic", "features": list(DEMOGRAPHICS)}}
    choices.append(f"The baseline {BASELINE} is a logistic regression on age and sex.")
    if cohort is None or not scans:
        # On age and sex alone, a logistic regression would be the baseline over again.
        model = "logistic" if inputs else "xgboost"
        features = [*DEMOGRAPHICS, *inputs]
        choices.append(f"The one branch, tab, is the model {model} on {', '.join(features)}.")
        return {"tab": {"model": model, "features": features}}, baselines

    plasma = [name for name in inputs if name.startswith("plasma.")]
    covariates = [*DEMOGRAPHICS, *(name for name in inputs if name not in plasma)]
    if _is_raw(cohort):
        covariates.append("mri.head_size")
    branches: Section = {"tab": {"model": "tabular_search", "covariates": covariates}}
    choices.append(
        f"The branch tab searches over regional {' and '.join(map(str.upper, scans))} features and "
        f"{', '.join([*plasma, *covariates])}."
    )
    people = len(cohort.subjects())
    voxels: Section = {kind: {"model": "voxel", "modality": kind} for kind in scans}
    if _is_raw(cohort):
        voxels["t1"] = {**voxels["t1"], "modulated": True}
    if has_gpu and people >= MIN_NETWORK_PEOPLE:
        images = _networks("pet" in scans, len(cohort.description.classes))
        baselines["voxels"] = voxels["t1"]
        why = "networks, since there is a GPU and enough people. The baseline voxels is linear"
    else:
        images = {IMAGE_BRANCHES[kind]: voxels[kind] for kind in scans}
        lack = f"at least {MIN_NETWORK_PEOPLE} people" if has_gpu else "a GPU, and none was found"
        why = f"linear voxel models, since networks need {lack}"
    choices.append(f"The scans themselves ({', '.join(images)}) go to {why}.")
    return branches | images, baselines


def _networks(has_pet: bool, class_count: int) -> Section:
    """As in the fusion paper, whose sizes and training recipe are the models' defaults."""
    loss, training = {"name": "weighted_ce"}, {"scans": "one"}
    networks: Section = {
        "mri": {"model": "densenet3d", "modality": "t1", "loss": loss, "training": training}
    }
    if has_pet:
        networks["pet"] = {"model": "densenet3d", "modality": "pet", "loss": {"name": "focal"}}
    if has_pet and class_count == 3:
        networks["hier"] = {"model": "hierarchical"}
    return networks


def _read(download: Path, detected: Detected) -> tuple[Cohort | None, Findings]:
    """Read the cohort, and settle `data.images` by what it turns out to have."""
    cohort, findings = read_cohort(download, DataSettings(**detected.data))
    if cohort is None:
        return cohort, findings
    has_pet = "tracer" in detected.data or "pet" in _scan_kinds(cohort)
    if has_pet and _smallest_class(cohort) < _min_people():
        wider, faults = read_cohort(download, DataSettings(**detected.data, images=("t1",)))
        if wider and not faults.problems and _smallest_class(wider) >= _min_people():
            detected.choose("PET is left out after all: too few people have one.", images=["t1"])
            return wider, faults
    if not cohort.scans and not findings.problems:
        detected.choose("There are no images, so the study uses tables only.", images=[])
    return cohort, findings


def _choose_folds(cohort: Cohort | None, choices: list[str], problems: list[str]) -> Section:
    if cohort is None:
        return {"k": 5, "seeds": [7], "inner": 5}
    smallest = _smallest_class(cohort)
    # The folds are made after QC, and must still hold every class then.
    expected = smallest * (1 - MAX_FAILED_QC) if cohort.scans else smallest
    k, inner = next((k, inner) for needed, k, inner in FOLD_CHOICES if expected >= needed)
    choices.append(
        f"There are {k} folds and {inner} inner folds, for a smallest class of {smallest}."
    )
    if 0 < smallest < _min_people():  # the reader reports an empty class
        problems.append(
            f"cross-validation needs {_min_people()} people in each class, but the smallest has "
            f"{smallest}. Add people."
        )
    return {"k": k, "seeds": [7], "inner": inner, "hold_out": "people"}


def _min_people() -> int:
    _, k, inner = FOLD_CHOICES[-1]
    return min_class_size(FoldSettings(k=k, inner=inner))


def _fusion_weights(branches: list[str]) -> dict[str, float]:
    """The tabular branch has the fusion paper's share, and the others split the rest."""
    others = [name for name in branches if name != "tab"]
    share = 0.55  # even alone, or a branch that is added later would get no weight
    return {"tab": share} | {name: round((1 - share) / len(others), 3) for name in others}


def _class_sizes(cohort: Cohort) -> dict[str, int]:
    counts = Counter(cohort.labels())
    return {name: counts[name] for name in cohort.description.classes}


def _smallest_class(cohort: Cohort) -> int:
    return min(_class_sizes(cohort).values())


def _scan_kinds(cohort: Cohort) -> list[str]:
    return [kind for kind in IMAGE_BRANCHES if any(kind in each for each in cohort.scans.values())]


def _inputs(cohort: Cohort) -> list[str]:
    people = cohort.subjects()
    return [name for name in cohort.description.inputs if people[name].notna().any()]


def _cohort_lines(cohort: Cohort | None) -> Iterator[str]:
    if cohort is None:
        return
    sizes = _class_sizes(cohort)
    classes = ", ".join(f"{count} {name}" for name, count in sizes.items())
    yield f"The cohort has {sum(sizes.values())} people: {classes}."
    if reasons := Counter(cohort.excluded["reason"]).most_common():
        yield f"Visits left out: {'; '.join(f'{reason} ({n})' for reason, n in reasons)}."


def _unread_columns(findings: Findings) -> Iterator[str]:
    headers = (each.where.partition(": ")[2] for each in findings.unused if each.what == UNREAD)
    names = [printable(name) for name in dict.fromkeys(headers) if not is_label_like(name)]
    if names:
        more = len(names) - MAX_COLUMNS_NAMED
        yield (
            f"These columns are not read: {', '.join(names[:MAX_COLUMNS_NAMED])}"
            f"{f' and {more} more' if more > 0 else ''}. To use one, list it in data.inputs and "
            "among a model's inputs."
        )


def _block(section: Section, indent: int = 2) -> str:
    return "".join(f"\n{' ' * indent}{key}: {_flow(value)}" for key, value in section.items())


def _flow(value: Any) -> str:
    """As YAML on one line, quoted where it must be."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 2**20
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump({"key": value}, text)  # a scalar alone would be followed by an end-of-document mark
    return text.getvalue().strip().removeprefix("{key: ").removesuffix("}")
