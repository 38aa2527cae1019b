"""The one way to do expensive work: map a pure function over items through a content cache."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from alzfuse.core.code import check_unedited, code_digest, digested_code
from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, link, read_json, write_json
from alzfuse.core.fingerprint import digest_files
from alzfuse.core.keys import content_key
from alzfuse.core.pool import Cap, run_all

MANIFEST = "entry.json"


class Task:
    """`function(folder, *arguments)`, which writes into `folder` and has no other effect."""

    def __init__(self, function: Callable[..., None], *arguments: Any) -> None:
        self.function = function
        self.arguments = arguments

    @cached_property
    def key(self) -> str:
        code = code_digest(self.function.__module__)
        return content_key(self.function.__qualname__, code, self.arguments)


@dataclass(frozen=True)
class Cache:
    """A folder per finished task, with a manifest that holds its key and its files' digests."""

    root: Path

    def folder(self, key: str) -> Path:
        return self.root / key[:2] / key

    def holds(self, task: Task) -> bool:
        return _intact(self.folder(task.key))

    def run(self, task: Task) -> Path:
        """The task's folder, computed in this process unless it is already there, intact."""
        if self.holds(task):
            return self.folder(task.key)
        return self._build(task.key, partial(_compute, task, digested_code()))

    def map(self, tasks: Sequence[Task], what: str, most_workers: Cap = lambda: None) -> list[Path]:
        """Each task's folder. `most_workers` is asked only if any must be computed here."""
        if not tasks:
            return []
        distinct = {task.key: task for task in tasks}.values()
        missing = [task for task in distinct if not self.holds(task)]
        code = digested_code()
        jobs = [partial(self._build, task.key, partial(_compute, task, code)) for task in missing]
        run_all(jobs, what, most_workers)
        # Listing the folders also makes an NFS client forget that these entries were absent.
        if jobs and {self.folder(task.key) for task in missing} - set(self.root.glob("*/*")):
            raise InputError(
                f"finished items are missing from {self.root}. It must stay in place during a "
                "run, on a file system that every worker shares"
            )
        print(f"{what}: {len(missing)} computed, {len(distinct) - len(missing)} reused", flush=True)
        return [self.folder(task.key) for task in tasks]

    def adopt(self, published: Iterable[Path]) -> None:
        """Take back entries that `publish` put elsewhere, such as the outs of a pulled clone."""
        for source in published:
            key = _manifest(source).get("key", "")
            if key.isalnum() and not self.folder(key).exists() and _intact(source):
                self._build(key, partial(publish, source))

    def distrust_damaged(self, published: Iterable[Path]) -> list[Path]:
        """The published entries that no longer match their manifests. Files are read only once."""
        names = {entry: _files(entry) for entry in published}
        paths = [str(entry / name) for entry in names for name in names[entry]]
        found = digest_files(Path(), paths, self.root / "published-digests.json")
        damaged = [
            entry
            for entry in names
            if entry_digests(entry) != {name: found[str(entry / name)] for name in names[entry]}
        ]
        for entry in damaged:
            _distrust(entry)
        return damaged

    def _build(self, key: str, fill: Callable[[Path], None]) -> Path:
        folder = self.folder(key)
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The lock makes a second run wait for this item instead of repeating it.
        with FileLock(folder.with_suffix(".lock")):
            if not _intact(folder):
                _distrust(folder)
                scratch = folder.with_suffix(".partial")
                for leftover in (scratch, folder):
                    shutil.rmtree(leftover, ignore_errors=True)
                scratch.mkdir()
                try:
                    fill(scratch)
                    scratch.rename(folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
        return folder


def user_cache() -> Cache:
    """For what belongs to no study and no person, such as the atlas."""
    return Cache(user_cache_path("alzfuse"))


def publish(entry: Path, target: Path) -> None:
    """Link an entry's files into an output folder."""
    for file in _files(entry):
        link(entry / file, target / file)
    link(entry / MANIFEST, target / MANIFEST)


def entry_digests(entry: Path) -> dict[str, str]:
    """The digest of each file of an entry, by name, without reading those files."""
    return _manifest(entry).get("files", {})


def _compute(task: Task, code: Mapping[Path, str], folder: Path) -> None:
    task.function(folder, *task.arguments)
    # A worker imports code later than the key was made, and so may have run an edited version.
    check_unedited(code)
    write_json(folder / MANIFEST, {"key": task.key, "files": _measure(folder)})


def _distrust(entry: Path) -> None:
    """DVC's cache shares these files by hardlink, and checks only those that are writable."""
    for name in (*_files(entry), MANIFEST):
        with suppress(FileNotFoundError, PermissionError):
            (entry / name).chmod(0o644)


def _files(folder: Path) -> list[str]:
    names = (file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    return sorted(name for name in names if name != MANIFEST)


def _measure(folder: Path) -> dict[str, str]:
    return {name: file_digest(folder / name) for name in _files(folder)}


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = read_json(folder / MANIFEST)
    except (FileNotFoundError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _intact(folder: Path) -> bool:
    return _manifest(folder).get("files") == _measure(folder)
