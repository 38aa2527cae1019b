"""Digests of files, remembered by size and times so that a large download is read once."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path

from alzfuse.core.files import file_digest, read_json, write_text

# Some file systems count time in steps of two seconds, and hide a second edit within one step.
SETTLED_SECONDS = 2
# A file's path, its size and times as text, and the time in seconds that moves with every write.
Stamped = tuple[str, str, float]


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
    files, folder = {}, str(root)
    for name in names:
        status = os.stat(path := os.path.join(folder, name))
        # The change time cannot be set back, so an edit that restores the modification time shows.
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        files[name] = path, stamp, status.st_ctime
    return remembered_digests(files, memory)


def remembered_digests(files: Mapping[str, Stamped], memory: Path) -> dict[str, str]:
    """`memory` is a JSON file that spares unchanged files a second reading."""
    try:
        known = read_json(memory)
    except (FileNotFoundError, ValueError):
        known = {}
    now = time.time()
    # A file that is too fresh to be known by its times gets no stamp.
    changed = {
        key: (path, stamp if abs(now - written) >= SETTLED_SECONDS else "")
        for key, (path, stamp, written) in files.items()
        if key not in known or known[key][0] != stamp
    }
    with ThreadPool(8) as threads:
        digests = threads.map(file_digest, [Path(path) for path, _ in changed.values()])
    for (key, (_, stamp)), digest in zip(changed.items(), digests, strict=True):
        known[key] = stamp, digest
    if any(stamp for _, stamp in changed.values()):
        write_text(memory, json.dumps(known))
    return {key: known[key][1] for key in files}
