"""The list of explanations in their folder, by which they are told from the user's own files."""

from collections.abc import Iterable
from pathlib import Path

from alzfuse.core.files import write_text

CONTENTS_FILE = "README.txt"
INTRODUCTION = """\
For each network, Grad-CAM on held-out people and a table of regional occlusion. For each voxel
model, its weights. Left is on the left. This folder may hold:
"""
SUFFIXES = (".png", ".occlusion.csv")


def write_contents(folder: Path, names: Iterable[str]) -> None:
    """List the files of the models with these names, before any is written."""
    lines = (f"- {name}{suffix}\n" for name in names for suffix in SUFFIXES)
    write_text(folder / CONTENTS_FILE, "".join([INTRODUCTION, *lines]))


def listed_files(folder: Path) -> list[str]:
    """The files that the folder's list names."""
    file = folder / CONTENTS_FILE
    lines = file.read_text(encoding="utf-8").splitlines() if file.is_file() else []
    return [line.removeprefix("- ") for line in lines if line.startswith("- ")]
