"""The papers' published figures, and which of a study's models stand for their rows.

An entry of params.yaml declares its row with a key such as `paper: fusion.pet`. A name alone
declares nothing.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from alzfuse.core.errors import InputError, did_you_mean
from alzfuse.core.settings import read_yaml


@cache
def published() -> dict[str, Any]:
    """The figures, and under `rows` the settings that make a model each row's."""
    return read_yaml(Path(__file__).with_suffix(".yaml"))


def check_row(row: Any) -> None:
    """Refuse a value of `paper` that names no row."""
    rows = published()["rows"]
    if row is not None and str(row) not in rows:
        raise InputError(f"paper: no row is called {row!r}: {did_you_mean(str(row), rows)}")


def fits_row(entry: Mapping[str, Any], row: str) -> bool:
    """Whether an entry's model is of the kind that the paper has in this row."""
    given = {"modality": "pet", **entry}  # the DenseNet's default
    wanted = published()["rows"].get(row)
    return bool(wanted) and all(given.get(key) == value for key, value in wanted.items())


def declared_row(entry: Mapping[str, Any] | None) -> str | None:
    """The row that an entry declares, or None if its model is not of that row's kind."""
    row = (entry or {}).get("paper")
    return row if entry and row and fits_row(entry, row) else None


def whole_of(row: str | None) -> str | None:
    """The row of the whole model, if this row is one of a paper's ablations."""
    *parts, whole = (f"benchmark.{name}" for name in published()["benchmark"]["ablations"])
    return whole if row in parts else None
