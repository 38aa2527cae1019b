"""The names and FreeSurfer numbers of a person's own regions."""

from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from alzfuse.core.settings import read_yaml

CEREBRA_LEFT = 51
FIRST_CORTICAL = 1000
LABEL_COUNT = 2036  # above the highest number
ICV = "icv"


class Parcel(NamedTuple):
    """One label. `part` is its name without a side, and `cerebra` are the atlas's labels for it."""

    number: int
    part: str
    tissue: str
    cerebra: tuple[int, ...]


@cache
def parcels() -> dict[str, Parcel]:
    """Return every label, by a name such as `left_hippocampus`."""
    found = {}
    for tissue in ("structure", "grey", "white", "csf"):
        for part, (left, right, *labels) in _definitions()[tissue].items():
            on_left = tuple(label + CEREBRA_LEFT for label in labels)
            if left == right:
                found[part] = Parcel(left, part, tissue, (*labels, *on_left))
            else:
                found[f"left_{part}"] = Parcel(left, part, tissue, on_left)
                found[f"right_{part}"] = Parcel(right, part, tissue, tuple(labels))
    return found


def numbers_of(*patterns: str) -> list[int]:
    """Return both sides' numbers of the parts that match these shell patterns."""
    matches = (p for p in parcels().values() if any(fnmatchcase(p.part, each) for each in patterns))
    return [parcel.number for parcel in matches]


def numbers_in(tissue: str) -> list[int]:
    """Return the numbers of `csf`, `grey`, `white` or the subcortical `structure`s."""
    return [parcel.number for parcel in parcels().values() if parcel.tissue == tissue]


@cache
def own_regions() -> dict[str, list[int]]:
    """Return the numbers in each region that is measured: the composites, then each label."""
    composites = {name: numbers_of(*parts) for name, parts in _definitions()["composites"].items()}
    composites["cortex"] = [number for number in numbers_in("grey") if number > FIRST_CORTICAL]
    return composites | {name: [parcel.number] for name, parcel in parcels().items()}


@cache
def _definitions() -> dict[str, dict[str, list]]:
    return read_yaml(Path(__file__).with_suffix(".yaml"))
