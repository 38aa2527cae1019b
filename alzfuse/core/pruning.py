"""Finding and removing a cache's unneeded entries."""

import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from alzfuse.core.cache import Cache

# An entry, its lock, or what a killed run left of it.
OURS = re.compile(r"([0-9a-f]{32,})(\.lock|\.partial)?")


def leftovers(cache: Cache, needed: Collection[str]) -> list[Path]:
    """What the cache made for other keys. Anything under another name, or a link, is the user's."""
    found = []
    for path in sorted(cache.root.glob("*/*")):
        if (match := OURS.fullmatch(path.name)) and cache.folder(match[1]).parent == path.parent:
            unneeded = match[1] not in needed or path.suffix == ".partial"
            linked = path.is_symlink() or path.parent.is_symlink()
            if unneeded and not linked and path.is_dir() != (path.suffix == ".lock"):
                found.append(path)
    return found


def remove(paths: Iterable[Path]) -> None:
    """Delete these. A half-deleted entry no longer matches its manifest, so it is never reused."""
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
