"""A finished item of the cache: a folder, with a manifest of its key and its files' digests."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from alzfuse.core.files import file_digest, link, read_json, write_json
from alzfuse.core.fingerprint import remembered_digests

MANIFEST = "entry.json"
PARTS = "parts.json"  # the manifests of the entries that an entry includes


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


def include_parts(folder: Path, parts: Mapping[str, Path]) -> None:
    """Link the files of other entries, by name, into `folder`, and record whose they are."""
    manifests = {name: _manifest(part) for name, part in parts.items()}
    files = [(parts[name], file) for name, each in manifests.items() for file in each["files"]]
    assert len({file for _, file in files}) == len(files), "two parts have a file of one name"
    for part, file in files:
        link(part / file, folder / file)
    write_json(folder / PARTS, manifests)


def entry_parts(entry: Path) -> dict[str, dict[str, str]]:
    """The entries that an intact entry includes: by key, the digest of each of their files."""
    manifests = read_json(entry / PARTS).values() if PARTS in entry_digests(entry) else ()
    return {each["key"]: each["files"] for each in manifests}


def publish_part(entry: Path, key: str, target: Path) -> None:
    """Make `target` the entry of this key, which `entry` includes."""
    files = entry_parts(entry)[key]
    for name in set(_names(entry)).intersection(files):
        link(entry / name, target / name)
    write_json(target / MANIFEST, {"key": key, "files": files})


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
