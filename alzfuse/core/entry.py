"""A finished item of the cache: a folder, with a manifest of its key and its files' digests."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from alzfuse.core.files import file_digest, link, read_json, write_json
from alzfuse.core.fingerprint import remembered_digests

MANIFEST = "entry.json"


def write_manifest(entry: Path, key: str) -> None:
    write_json(entry / MANIFEST, {"key": key, "files": _measure(entry)})


def entry_key(entry: Path) -> str:
    return _manifest(entry).get("key", "")


def entry_digests(entry: Path) -> dict[str, str]:
    """The digest of each file, by name, without reading those files."""
    return _manifest(entry).get("files", {})


def intact(entry: Path) -> bool:
    return _manifest(entry).get("files") == _measure(entry)


def not_intact(entries: Iterable[Path], memory: Path) -> list[Path]:
    """As `intact`, but a file is read once for all its hardlinks, and again only if written to."""
    faulty, files, claims = set(), {}, []
    for entry in (entries := list(entries)):
        digests = _manifest(entry).get("files")
        if not isinstance(digests, dict) or sorted(digests) != _names(entry):
            faulty.add(entry)
            continue
        for name, digest in digests.items():
            path = f"{entry}/{name}"
            status = os.stat(path)
            identity = f"{status.st_ino} {digest}"
            # Not the change time, which every new link moves.
            files[identity] = path, f"{status.st_size} {status.st_mtime_ns}", status.st_mtime
            claims.append((entry, identity, digest))
    found = remembered_digests(files, memory)
    faulty.update(entry for entry, identity, digest in claims if found[identity] != digest)
    return [entry for entry in entries if entry in faulty]


def publish(entry: Path, target: Path) -> None:
    """Link an entry's files into an output folder."""
    for name in (*_names(entry), MANIFEST):
        link(entry / name, target / name)


def distrust(entry: Path) -> None:
    """DVC's cache shares these files by hardlink, and checks only those that are writable."""
    for name in (*_names(entry), MANIFEST):
        with suppress(FileNotFoundError, PermissionError):
            (entry / name).chmod(0o644)


def _names(entry: Path) -> list[str]:
    start = len(str(entry)) + 1
    paths = (f"{folder}/{name}"[start:] for folder, _, names in os.walk(entry) for name in names)
    return sorted(path for path in paths if path != MANIFEST)


def _measure(entry: Path) -> dict[str, str]:
    return {name: file_digest(entry / name) for name in _names(entry)}


def _manifest(entry: Path) -> dict[str, Any]:
    try:
        manifest = read_json(entry / MANIFEST)
    except (FileNotFoundError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}
