"""Keeping individuals' files out of git, without hiding any of the user's own files."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

from alzfuse.core.errors import InputError

GITIGNORE, ITSELF = ".gitignore", "/.gitignore"
EVERYTHING = b"# Individuals' data, which must stay out of git.\n*\n"
START, END = "# alzfuse {}: individuals' data, which must stay out of git", "# end of alzfuse {}"


def ignore_everything(folder: Path) -> None:
    """For a folder that alzfuse has just made."""
    (folder / GITIGNORE).write_bytes(EVERYTHING)


def ignore(folder: Path, owner: str, patterns: Iterable[str], scratch: Path) -> None:
    """Write `patterns` as `owner`'s block at the end of the folder's .gitignore. The rest stays.

    The new file is prepared in `scratch`, since a half-written one may name people too.
    """
    check_ignore_file(folder)
    file, shared, patterns = folder / GITIGNORE, has_shared_rules(folder), sorted(patterns)
    # A file of our blocks alone hides itself, so that `git status` stays as it was.
    lines = [START.format(owner), *[ITSELF] * (not shared), *patterns, END.format(owner), ""]
    text = _without_blocks(_text(file), re.escape(owner))
    if patterns:
        text += b"\n" * (text[-1:] not in (b"", b"\n")) + os.fsencode("\n".join(lines))
    if not text and not shared:
        file.unlink(missing_ok=True)
    elif text != _text(file):
        (partial := scratch / f"{GITIGNORE}.partial").write_bytes(text)
        if file.exists():
            shutil.copymode(file, partial)
        partial.replace(file)


def make_private(folder: Path, owner: str, patterns: Iterable[str]) -> None:
    """Have git ignore a new folder whole, and in any other just these patterns."""
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        ignore_everything(folder)
    elif not ignores_everything(folder):
        ignore(folder, owner, patterns, scratch=folder)


def exactly(name: str) -> str:
    """The pattern that matches this file of the folder, and no other."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", name)


def ignores_everything(folder: Path) -> bool:
    return _text(folder / GITIGNORE) == EVERYTHING


def has_shared_rules(folder: Path) -> bool:
    """Whether the folder's .gitignore may be committed, and so must name nobody."""
    text = _text(file := folder / GITIGNORE)
    ours = ITSELF.encode() in text.splitlines() and not _without_blocks(text, r"\w+")
    return (folder / ".git").exists() or (file.exists() and not ours)


def check_ignore_file(folder: Path) -> None:
    file = folder / GITIGNORE
    if file.is_symlink() or file.is_dir():
        raise InputError(
            f"{file} is no plain file, so git would not ignore individuals' data beside it. "
            "Replace it with one, or choose another folder"
        )


def check_untracked(folder: Path, names: Collection[str]) -> None:
    """Refuse names that git already tracks, since no pattern can hide those."""
    if not shutil.which("git"):
        return
    nearest = next(each for each in (folder, *folder.parents) if each.is_dir())
    words = ["git", "--literal-pathspecs", "ls-files", "-z", "--", str(folder)]
    listing = subprocess.run(words, cwd=nearest, capture_output=True).stdout  # empty outside git
    tracked = {nearest / os.fsdecode(name) for name in listing.split(b"\0")}
    if found := sorted(name for name in names if folder / name in tracked):
        raise InputError(
            f"git tracks {', '.join(found[:5])} in {folder}, so individuals' data would be "
            "committed. Stop that with `git rm --cached FILE`, or choose another folder"
        )


def _text(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _without_blocks(text: bytes, owner: str) -> bytes:
    """A block holds only anchored patterns, so one whose end was deleted takes nothing with it."""
    block = rf"(?m)^{START.format(owner)}\r?\n(?:/.*\n)*{END.format(owner)}(?:\r?\n|\Z)"
    return re.sub(block.encode(), b"", text)
