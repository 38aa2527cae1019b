"""The one way to do expensive work: map a pure function over items through a content cache."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from alzfuse.core.code import check_unedited, code_digest, digested_code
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
from alzfuse.core.pool import Cap, run_all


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
        return self._build(task.key, partial(_compute, task, digested_code()))

    def map(self, tasks: Sequence[Task], what: str, most_workers: Cap = lambda: None) -> list[Path]:
        """Each task's folder. `most_workers` is asked only if any must be computed here."""
        if not tasks:
            return []
        missing, code = self.lacks(tasks), digested_code()
        jobs = [partial(self._build, task.key, partial(_compute, task, code)) for task in missing]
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


def _compute(task: Task, code: Mapping[Path, str], folder: Path) -> None:
    with counting_epochs(folder):
        task.function(folder, *task.arguments)
    # A worker imports code later than the key was made, and so may have run an edited version.
    check_unedited(code)
    write_manifest(folder, task.key)
