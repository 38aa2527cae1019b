"""The one way to do expensive work: map a pure function over items through a content cache."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from alzfuse.core.entry import (
    distrust,
    entry_key,
    entry_parts,
    intact,
    not_intact,
    publish,
    publish_part,
    write_manifest,
)
from alzfuse.core.epochs import Epochs, counting_epochs, read_epochs
from alzfuse.core.errors import InputError
from alzfuse.core.keys import content_key
from alzfuse.core.memory import Job
from alzfuse.core.plugins import WithPlugins, is_plugin, plugins_root
from alzfuse.core.pool import Cap, run_all
from alzfuse.core.revisions import Versions, steps_in
from alzfuse.core.user_code import code_versions

# The code that this process has run. Python keeps it, whatever happens to its files.
_loaded: Versions = {}


class Task:
    """`function(folder, *arguments)`, which writes into `folder` and has no other effect."""

    def __init__(self, function: Callable[..., None], *arguments: Any) -> None:
        self.function = function
        self.arguments = arguments

    def versions(self) -> Versions:
        """Of the function's step, and of each argument that brings code, such as a model."""
        found = code_versions(self.function.__module__)
        for each in self.arguments:
            found = found | (each.versions() if hasattr(each, "versions") else {})
        return dict(sorted(found.items()))

    @cached_property
    def keyed_versions(self) -> Versions:
        return self.versions()

    @cached_property
    def key(self) -> str:
        # A built-in step is known by its name and revision, so its function may be renamed.
        name = "" if steps_in(self.function.__module__) else self.function.__qualname__
        return content_key(name, self.keyed_versions, self.arguments)


@dataclass(frozen=True)
class Cache:
    """An entry per finished task."""

    root: Path

    def folder(self, key: str) -> Path:
        return self.root / key[:2] / key

    def lacks(self, tasks: Iterable[Task]) -> list[Task]:
        """The tasks that have no intact entry, each once."""
        by_folder = {self.folder(task.key): task for task in tasks}
        return [by_folder[folder] for folder in self._not_intact(by_folder)]

    def run(self, task: Task) -> Path:
        """The task's folder, computed in this process unless it is already there, intact."""
        if intact(self.folder(task.key)):
            return self.folder(task.key)
        return self._build(task.key, partial(_compute, task))

    def map(self, tasks: Sequence[Task], what: str, most_workers: Cap = lambda: None) -> list[Path]:
        """Each task's folder. `most_workers` is asked only if any must be computed here."""
        if not tasks:
            return []
        missing = self.lacks(tasks)
        jobs = list(map(self._job, missing))
        run_all(jobs, what, most_workers, partial(self._training, missing))
        if missing:
            list(self.root.glob("*/*"))  # makes an NFS client forget that these entries were absent
            if self.lacks(missing):
                raise InputError(
                    f"finished items are missing from {self.root}. It must stay in place during "
                    "a run, on a file system that every worker shares"
                )
        reused = len({task.key for task in tasks}) - len(missing)
        print(f"{what}: {len(missing)} computed, {reused} reused", flush=True)
        return [self.folder(task.key) for task in tasks]

    def adopt(self, published: Sequence[Path]) -> list[Path]:
        """Take back entries that `publish` put elsewhere, such as the outs of a pulled clone.

        The entries that they include come back too. Returns those that no longer match their
        manifests.
        """
        damaged = self._not_intact(published)
        for entry in damaged:
            distrust(entry)
        for entry in set(published).difference(damaged):
            fills = {key: partial(publish_part, entry, key) for key in entry_parts(entry)}
            for key, fill in (fills | {entry_key(entry): partial(publish, entry)}).items():
                if key.isalnum() and not self.folder(key).exists():
                    self._build(key, fill)
        return damaged

    def adopt_as(self, task: Task, entry: Path) -> None:
        """Take an entry that an earlier release made under another key as this task's result."""

        def fill(folder: Path) -> None:
            publish(entry, folder)
            write_manifest(folder, task.key)

        self._build(task.key, fill)

    def _job(self, task: Task) -> Job:
        job = partial(self._build, task.key, partial(_compute, task))
        return WithPlugins(plugins_root(), job) if any(map(is_plugin, task.keyed_versions)) else job

    def _training(self, tasks: Sequence[Task]) -> list[Epochs]:
        found = (read_epochs(self._scratch(task.key)) for task in tasks)
        return [each for each in found if each]

    def _scratch(self, key: str) -> Path:
        return self.folder(key).with_suffix(".partial")

    def _not_intact(self, entries: Iterable[Path]) -> list[Path]:
        return not_intact(entries, self.root / "entry-digests.json")

    def _build(self, key: str, fill: Callable[[Path], None]) -> Path:
        folder = self.folder(key)
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The lock makes a second run wait for this item instead of repeating it.
        with FileLock(folder.with_suffix(".lock")):
            if not intact(folder):
                distrust(folder)
                scratch = self._scratch(key)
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


def _compute(task: Task, folder: Path) -> None:
    with counting_epochs(folder):
        task.function(folder, *task.arguments)
    _check_code(task)
    write_manifest(folder, task.key)


def _check_code(task: Task) -> None:
    """A worker imports code later than the key was made, or kept it from an earlier run."""
    now = task.versions()
    for name, keyed in task.keyed_versions.items():
        ran = keyed if is_plugin(name) else _loaded.setdefault(name, keyed)  # plugins are reloaded
        if not keyed == ran == now.get(name):
            raise InputError(f"{name} changed during this run. Run it again")
