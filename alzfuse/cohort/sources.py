"""Where inputs come from, and which of those sources a model can do without.

A source is `t1`, `pet`, a further PET by its name, `plasma`, or `table` for all other measures.
Age and sex are always there.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import Annotated

from pydantic import Field

from alzfuse.core.settings import Settings

Source = Annotated[str, Field(pattern=r"^\w+$")]  # it becomes part of a folder's name
TITLES = {"t1": "T1", "pet": "PET", "plasma": "plasma", "table": "table measures"}
BY_PREFIX = {"plasma.": "plasma", "pet.": "pet", "qc.pet_": "pet", "mri.": "t1", "qc.t1_": "t1"}


def source_of(column: str) -> str:
    """Name an input's source. A further PET's inputs are `<name>.<region>.<feature>`."""
    other = column.partition(".")[0] if column.count(".") == 2 else "table"
    return next((source for start, source in BY_PREFIX.items() if column.startswith(start)), other)


def is_scan(source: str) -> bool:
    """Tell whether a source is the T1 or a PET."""
    return source not in ("plasma", "table")


def is_pet(source: str) -> bool:
    """Tell whether a source is any of the PET scans."""
    return is_scan(source) and source != "t1"


def title(source: str) -> str:
    """Name a source in a sentence."""
    return TITLES.get(source, f"{source} PET")


def in_order(sources: Iterable[str]) -> tuple[str, ...]:
    """Sort sources: the T1, the PET scans, plasma, and the table."""
    ranks = {"t1": 0, "pet": 1, "plasma": 3, "table": 4}
    return tuple(sorted(set(sources), key=lambda source: (ranks.get(source, 2), source)))


def with_t1(sources: Collection[str]) -> tuple[str, ...]:
    """Add the T1 if there is a PET, which is aligned through it."""
    return in_order([*sources, *["t1"] * any(map(is_pet, sources))])


def subsets(sources: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Yield every subset, the largest first."""
    for size in range(len(sources), -1, -1):
        yield from combinations(in_order(sources), size)


class Requirements(Settings):
    """The sources that a model `reads`, and those of them that it can do without."""

    reads: tuple[Source, ...] = Field(max_length=8)
    optional: tuple[Source, ...] = ("plasma",)

    @property
    def needed(self) -> tuple[str, ...]:
        """The sources without which it never answers."""
        return with_t1(set(self.reads) - set(self.optional))

    def lacking(self, has: Collection[str]) -> tuple[str, ...] | None:
        """What it does without for someone who `has` these sources. None if it cannot answer."""
        usable = {source for source in has if "t1" in has or not is_pet(source)}
        lacking = in_order(set(self.reads) - usable)
        nothing_left = set(filter(is_scan, lacking)) == set(self.reads) != set()
        return None if nothing_left or set(lacking) - set(self.optional) else lacking

    def cases(self) -> list[tuple[str, ...]]:
        """Each set of sources that it can do without, the empty one first."""
        found = map(self.lacking, subsets(with_t1(self.reads)))
        return list(dict.fromkeys(each for each in found if each is not None))

    def reduced(self) -> list[tuple[str, ...]]:
        """The cases that get a fit of their own. Missing plasma is imputed by the same fit."""
        return [case for case in self.cases() if "plasma" not in case]
