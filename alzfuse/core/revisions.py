"""The revision of each built-in step, and the versions of the libraries that it uses.

Cache keys and stamps hold these in place of source code, so an upgrade recomputes only the steps
whose results it changes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from alzfuse.core.settings import read_yaml

# By step or library, its revision (such as `r2`) or version. For users' code, its digest.
Versions = dict[str, str]
REVISIONS = Path(__file__).with_suffix(".yaml")
# Libraries whose version can change a result, by import name.
LIBRARIES = {
    "ants": "antspyx",
    "dcm2niix": "dcm2niix",
    "deepbet": "deepbet",
    "monai": "monai",
    "nibabel": "nibabel",
    "numpy": "numpy",
    "pydicom": "pydicom",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "timm": "timm",
    "torch": "torch",
    "xgboost": "xgboost",
}
ABSENT = "absent"


@dataclass(frozen=True)
class Step:
    """A stage, a cached task or a model.

    `module` is where its code starts. `uses` are the other steps whose code it calls, and `code`
    is the digest of its own when its revision was last raised or confirmed.
    """

    module: str
    revision: int
    uses: list[str]
    libraries: list[str]
    code: str


@cache
def steps() -> dict[str, Step]:
    """Every built-in step, by name."""
    return {name: Step(**fields) for name, fields in read_yaml(REVISIONS).items()}


def steps_in(module: str) -> list[str]:
    """The names of the steps that start in this module."""
    return [name for name, step in steps().items() if step.module == module]


def step_versions(names: Iterable[str]) -> Versions:
    """The revisions and library versions that decide the results of these steps."""
    found, pending = {}, list(names)
    while pending:
        if (name := pending.pop()) not in found:
            step = steps()[name]
            found[name] = f"r{step.revision}"
            found |= {library: library_version(library) for library in step.libraries}
            pending += step.uses
    return dict(sorted(found.items()))


@cache
def library_version(name: str) -> str:
    """The installed version, less a build's tag: `torch 2.11+cpu` and `xgboost-cpu` count alike."""
    found = (each for build in (name, f"{name}-cpu") for each in distributions(name=build))
    return next((each.version.partition("+")[0] for each in found), ABSENT)


def describe_changes(before: Versions, after: Versions) -> list[str]:
    """Such as `numpy 2.3.1 to 2.4.0`, for each name that both have."""
    shared = (name for name in before if name in after)
    return [f"{n} {before[n]} to {after[n]}" for n in shared if before[n] != after[n]]
