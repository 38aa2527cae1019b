"""Cache keys: a digest of content, never of where that content lies."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from alzfuse.core.settings import Settings


@dataclass(frozen=True)
class Stored:
    """A file or folder as the input of cached work, known by the digest of its content."""

    path: Path = field(compare=False)
    digest: str


def content_key(*values: Any) -> str:
    digest = hashlib.sha256()
    for part in _parts(values):
        data = part if isinstance(part, bytes) else repr(part).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()[:32]


def _parts(value: Any) -> Iterator[Any]:
    match value:
        case np.generic():
            yield value.item()
        case None | bool() | int() | float() | str() | bytes():
            yield value
        case Settings():
            # Without keys that are null, so that a release can add an option and redo nothing.
            for name, each in sorted(value, key=lambda field: field[0]):
                if each is not None:
                    plain = each if isinstance(each, Settings) else to_jsonable_python(each)
                    yield from _parts((name, plain))
            yield "end of settings"
        case Mapping():
            yield from _parts(list(value.items()))
        case list() | tuple():
            yield [len(value)]
            for each in value:
                yield from _parts(each)
        case np.ndarray() if value.dtype == object:
            yield from _parts(value.tolist())
        case np.ndarray():
            yield from (value.dtype.str, value.shape, value.tobytes())
        case pd.DataFrame():
            yield from _parts((list(value.columns), list(value.index), value.to_numpy()))
        case _ if dataclasses.is_dataclass(value):
            fields = [each.name for each in dataclasses.fields(value) if each.compare]
            yield from _parts({name: getattr(value, name) for name in fields})
        case _:
            raise TypeError(f"a {type(value).__name__} cannot be part of a cache key")
