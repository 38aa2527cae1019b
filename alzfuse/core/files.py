"""Files that appear whole or not at all.

Outputs are hardlinked to caches, so a write in place would corrupt those too.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# The folder that holds the package: a checkout, or site-packages.
CODE_ROOT = Path(__file__).parents[2]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not the process id: containers and cluster nodes repeat those.
    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_csv(path: Path, table: "pd.DataFrame", float_format: str | None = None) -> None:
    """Write the columns; the index is left out."""
    with atomic(path) as partial:
        table.to_csv(partial, index=False, lineterminator="\n", float_format=float_format)


def read_csv(path: Path, text: tuple[str, ...] = ("subject",)) -> "pd.DataFrame":
    """Read one of our own tables. `text` columns keep leading zeros and words like NA."""
    import pandas as pd

    return pd.read_csv(
        path,
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
    )


def link(source: Path, target: Path) -> None:
    """Hardlink, or copy where the file system cannot."""
    if target.exists() and target.samefile(source):
        return
    with atomic(target) as partial:
        try:
            partial.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, partial)


def is_writable(folder: Path) -> bool:
    """Whether files can be made in a folder, which need not exist yet."""
    nearest = next(filter(os.path.lexists, (folder, *folder.absolute().parents)))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
