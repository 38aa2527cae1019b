"""Digests of files, remembered by size and times so that a large download is read once."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from alzfuse.core.files import file_digest, read_json, write_text

# Some file systems count time in steps of two seconds, and hide a second edit within one step.
SETTLED_SECONDS = 2
# A path, then the file's size and times. The last is in nanoseconds, and moves with every write.
Stamped = tuple[str, *tuple[int, ...]]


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
    """Each raw file's digest, by name."""
    files = {}
    for name in names:
        status = (path := root / name).stat()
        # The change time cannot be set back, so an edit that restores the modification time shows.
        files[name] = str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return remembered_digests(files, memory)


def remembered_digests(files: Mapping[str, Stamped], memory: Path) -> dict[str, str]:
    """`memory` is a JSON file that spares unchanged files a second reading."""
    try:
        known = read_json(memory)
    except (FileNotFoundError, ValueError):
        known = {}
    stamps = {key: _stamp(*numbers) for key, (_, *numbers) in files.items()}
    changed = [
        key for key, stamp in stamps.items() if not stamp or known.get(key, [""])[0] != stamp
    ]
    with ThreadPoolExecutor(8) as threads:
        digests = threads.map(file_digest, [Path(files[key][0]) for key in changed])
        known |= {key: [stamps[key], digest] for key, digest in zip(changed, digests, strict=True)}
    if any(stamps[key] for key in changed):
        write_text(memory, json.dumps(known))
    return {key: known[key][1] for key in files}


def _stamp(*numbers: int) -> str:
    """Empty for a file that is too fresh to be known by its times."""
    fresh = abs(time.time() - numbers[-1] / 1e9) < SETTLED_SECONDS
    return "" if fresh else " ".join(map(str, numbers))
