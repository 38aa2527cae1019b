"""Digests of raw files, remembered by size and times so that a large download is read once."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from alzfuse.core.files import file_digest, read_json, write_json

# Some file systems count time in steps of two seconds, and hide a second edit within one step.
SETTLED_SECONDS = 2


def walk_files(root: Path) -> Iterator[str]:
    """Paths relative to `root`, through links, without hidden files such as macOS's `._*`."""
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=_raise):
        status = Path(folder).stat()
        if (status.st_dev, status.st_ino) in seen:  # a link back to a folder already walked
            subfolders.clear()
            continue
        seen.add((status.st_dev, status.st_ino))
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        prefix = Path(folder).relative_to(root).as_posix()
        for name in sorted(names):
            if not name.startswith("."):
                yield name if prefix == "." else f"{prefix}/{name}"


def _raise(error: OSError) -> None:
    raise error


def digest_files(root: Path, names: Sequence[str], memory: Path) -> dict[str, str]:
    """Each file's digest. `memory` is a JSON file that spares unchanged files a second reading."""
    try:
        known = read_json(memory)
    except (FileNotFoundError, ValueError):
        known = {}
    stamps = {name: _stamp(root / name) for name in names}
    changed = [
        name for name, stamp in stamps.items() if not stamp or known.get(name, [""])[0] != stamp
    ]
    with ThreadPoolExecutor(8) as threads:
        digests = threads.map(file_digest, [root / name for name in changed])
        known |= {
            name: [stamps[name], digest] for name, digest in zip(changed, digests, strict=True)
        }
    if changed:
        write_json(memory, known)
    return {name: known[name][1] for name in names}


def _stamp(path: Path) -> str:
    """Empty for a file that is too fresh to be known by its times."""
    # The change time cannot be set back, so an edit that restores the modification time shows.
    status = path.stat()
    if abs(time.time() - status.st_ctime) < SETTLED_SECONDS:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
