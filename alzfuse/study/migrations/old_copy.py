"""The copy of the library in a study of layout 1, and the user's edits to it."""

import os
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from alzfuse.core.files import file_digest, read_json

# Its presence marks the layout, so it goes last.
MARKER = "pipeline.txt"
# Only these folders go. `docker/` stays, and with it whatever the user has added there.
FOLDERS = ("alzfuse", "stages")


@cache
def released_digests() -> dict[str, str]:
    """The start of each file's SHA-256, as release 0.1.0 copied it."""
    return read_json(Path(__file__).with_suffix(".json"))


def edited_files(root: Path) -> list[str]:
    """What the user changed or added. A link or a repository counts as one file."""
    names = {*released_digests(), *(name for each in FOLDERS for name in _walk(root, each))}
    there = (name for name in names if os.path.lexists(root / name) and not _is_inside(root, name))
    return sorted(name for name in there if not is_as_released(root, name))


def is_as_released(root: Path, name: str) -> bool:
    """Whether this file of the copy is there, and unedited."""
    file = root / name
    is_plain = file.is_file() and not file.is_symlink()
    return is_plain and file_digest(file)[:12] == released_digests().get(name)


def remove_unedited(root: Path) -> None:
    """Delete the released files, once the edited ones are set aside. The marker stays."""
    for name in released_digests().keys() - {MARKER}:
        if is_as_released(root, name) and not _is_inside(root, name):
            (root / name).unlink()
    for folder in FOLDERS:
        if (root / folder).is_dir() and not any(_walk(root, folder)):
            shutil.rmtree(root / folder)


def _walk(root: Path, name: str) -> Iterator[str]:
    path = root / name
    if _is_whole(path) or path.is_file():
        yield name
    elif path.is_dir():
        for entry in path.iterdir():
            if not (entry.suffix == ".pyc" and path.name == "__pycache__"):
                yield from _walk(root, f"{name}/{entry.name}")


def _is_whole(path: Path) -> bool:
    return path.is_symlink() or (path / ".git").exists()


def _is_inside(root: Path, name: str) -> bool:
    """Whether it lies beyond a link or in another repository, where nothing is ours to touch."""
    return any(_is_whole(root / folder) for folder in Path(name).parents[:-1])
