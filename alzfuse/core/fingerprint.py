"""Digests of files, remembered by size and times so that a large download is read once."""

import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from alzfuse.core.files import file_digest, is_writable, read_json, write_text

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


def digest_files(
    root: Path, names: Sequence[str], memory: Path, missing_ok: bool = False
) -> dict[str, str]:
    """Each raw file's digest, by name. `missing_ok` leaves out links to unfetched content."""
    files, keys, folder = {}, {}, str(root)
    for name in names:
        try:
            status = os.stat(path := os.path.join(folder, name))
        except FileNotFoundError:
            if missing_ok:
                continue
            raise
        # The change time cannot be set back, so an edit that restores the modification time shows.
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        # Names hold ids, and the memory outlives a withdrawal.
        keys[name] = hashlib.blake2s(os.fsencode(name), digest_size=16).hexdigest()
        files[keys[name]] = path, stamp, status.st_ctime
    digests = remembered_digests(files, memory)
    return {name: digests[key] for name, key in keys.items()}


def forget_plain_names(memory: Path) -> None:
    """Release 0.1.0 remembered raw files by their names."""
    known = _recall(memory)
    kept = {key: each for key, each in known.items() if re.fullmatch("[0-9a-f]{32}", key)}
    if kept != known:
        write_text(memory, json.dumps(kept))


def _recall(memory: Path) -> dict[str, Any]:
    try:
        return read_json(memory)
    except (FileNotFoundError, ValueError):
        return {}


def remembered_digests(
    files: Mapping[str, Stamped], memory: Path, digest_of: Callable[[Path], str] = file_digest
) -> dict[str, str]:
    """`memory` is a JSON file that spares unchanged files a second reading."""
    known, now = _recall(memory), time.time()
    # A file that is too fresh to be known by its times gets no stamp.
    changed = {
        key: (path, stamp if abs(now - written) >= SETTLED_SECONDS else "")
        for key, (path, stamp, written) in files.items()
        if key not in known or known[key][0] != stamp
    }
    with ThreadPool(8) as threads:
        digests = threads.map(digest_of, [Path(path) for path, _ in changed.values()])
    for (key, (_, stamp)), digest in zip(changed.items(), digests, strict=True):
        known[key] = stamp, digest
    if any(stamp for _, stamp in changed.values()) and is_writable(memory.parent):
        write_text(memory, json.dumps(known))
    return {key: known[key][1] for key in files}
