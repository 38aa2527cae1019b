"""The one way a command writes into a folder that may also hold the user's files.

A hidden record has the digest of each file that the command wrote there. Only a file that still
matches it is ever replaced or removed.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from alzfuse.core import ignoring
from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, is_writable, read_json, write_json
from alzfuse.core.locks import folder_lock

MAX_LISTED = 10
UNRECORDED = " If alzfuse 0.1.0 wrote them, which kept no record, move all of that run's files."
# Each file's digests. It has two while a run that replaces it is unfinished.
Record = dict[str, list[str]]


@dataclass(frozen=True)
class OutputFolder:
    """`patterns` cover every file that `command` can write, so no record can claim another.

    `inputs`, each with what to call it, are never replaced. `private` files concern individuals,
    and are kept out of git.
    """

    path: Path
    command: str
    patterns: Sequence[str]
    inputs: Mapping[Path, str] = field(default_factory=dict)
    private: bool = False

    def check(self, names: Collection[str] = ()) -> list[str]:
        """Refuse unless these files can be written. Returns those that are there from earlier."""
        self._check_writable()
        record = {name: each for name, each in self._record().items() if self._is_there(name)}
        earlier = [name for name, each in record.items() if self._digest(name) in each]
        if faults := sorted(self._faults(names, record, earlier)):
            lines = [f"  {self.path / name} {fault}" for name, fault in faults[:MAX_LISTED]]
            lines += [f"  and {len(faults) - MAX_LISTED} more"] * (len(faults) > MAX_LISTED)
            lines.append("Choose another folder, or move these away." + UNRECORDED * (not record))
            raise InputError("\n".join([f"nothing was written to {self.path}:", *lines]))
        if self.private:
            for folder in _folders(names):
                ignoring.check_ignore_file(self.path / folder)
            ignoring.check_untracked(self.path.resolve(), [*names, self._record_name])
        return earlier

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield an empty folder. If the block succeeds, its files replace the earlier run's."""
        self._check_writable()
        with ExitStack() as undo:
            self._make_folder(".", undo)
            with folder_lock(self.path):
                self.check()
                with self._scratch() as scratch:
                    yield scratch / "new"
                    self._replace(scratch)
            undo.pop_all()

    def _check_writable(self) -> None:
        if not is_writable(self.path):
            raise InputError(f"{self.path} cannot be written to. Choose another folder")

    def _replace(self, scratch: Path) -> None:
        """All old files go before any new one comes, so that not even a kill mixes two runs."""
        made, aside = scratch / "new", scratch / "old"
        files = sorted(file for file in made.rglob("*") if file.is_file())
        new = {file.relative_to(made).as_posix(): [file_digest(file)] for file in files}
        assert all(map(self._pattern_of, new)), f"{self.command} lacks a pattern for {list(new)}"
        earlier, record = self.check(new), self._record()
        both = {name: record.get(name, [])[:] for name in earlier}
        for name, digests in new.items():
            both.setdefault(name, []).extend(digests)
        with ExitStack() as undo:
            for folder in _folders(new):
                self._make_folder(folder, undo)
            self._save(both, scratch)
            for name in earlier:
                _move(self.path / name, aside / name, undo)
            for name in new:
                _move(made / name, self.path / name, undo)
            undo.pop_all()
        self._save(new, scratch, emptied=_folders(earlier))
        for folder in sorted(set(_folders(earlier)) - set(_folders(new)), reverse=True):
            _remove_if_unused(self.path / folder)

    def _faults(
        self, names: Collection[str], record: Record, earlier: list[str]
    ) -> Iterator[tuple[str, str]]:
        # By identity, since a link or a file system that ignores case gives a file several names.
        ours = {(name.casefold(), _identity(self.path / name)) for name in earlier}
        given = {_identity(path.resolve()): what for path, what in self.inputs.items()}
        for folder in _folders(names)[1:]:
            if (path := self.path / folder).is_symlink():
                yield folder, "is a link, and alzfuse writes through none"
            elif path.exists() and not path.is_dir():
                yield folder, "is a file, and a folder of that name is needed"
        for name in filter(self._is_there, {*names, *record}):
            if (identity := _identity(self.path / name)) in given:
                yield name, f"is an input: this would replace {given[identity]}"
            elif (name.casefold(), identity) in ours:
                continue
            elif name in record:
                yield name, f"was changed after `alzfuse {self.command}` wrote it"
            else:
                yield name, f"is not on record as written by `alzfuse {self.command}`"

    def _is_there(self, name: str) -> bool:
        """What lies beyond a link is not in this folder."""
        linked = any((self.path / folder).is_symlink() for folder in _folders([name])[1:])
        return not linked and os.path.lexists(self.path / name)

    def _digest(self, name: str) -> str | None:
        file = self.path / name
        return file_digest(file) if file.is_file() and not file.is_symlink() else None

    def _pattern_of(self, name: str) -> str | None:
        if {"", ".", ".."} & set(name.split("/")):
            return None
        return next((each for each in self.patterns if fnmatchcase(name, each)), None)

    @property
    def _record_name(self) -> str:
        return f".alzfuse-{self.command}.json"

    def _record(self) -> Record:
        """A missing or damaged record claims nothing."""
        try:
            files = read_json(self.path / self._record_name)["files"]
            return {
                name: list(map(str, digests))
                for name, digests in files.items()
                if self._pattern_of(name)
            }
        except (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError):
            return {}

    def _save(self, record: Record, scratch: Path, emptied: Iterable[str] = ()) -> None:
        """Git learns of private files before they exist. The record is one, as it names them."""
        names = [PurePosixPath(name) for name in (*record, self._record_name)]
        for folder in {*_folders(record), *emptied} if self.private else ():
            if not self._is_ignored(folder):
                inside = [name for name in names if str(name.parent) == folder]
                rules = self._rules(folder, inside)
                ignoring.ignore(self.path / folder, self.command, rules, scratch)
        write_json(scratch / self._record_name, {"files": record})
        (scratch / self._record_name).replace(self.path / self._record_name)

    def _rules(self, folder: str, names: list[PurePosixPath]) -> set[str]:
        """A file's name can be a person's id, which a shared .gitignore must not hold."""
        if ignoring.has_shared_rules(self.path / folder):
            return {f"/{PurePosixPath(self._pattern_of(str(name)) or name).name}" for name in names}
        return {ignoring.exactly(name.name) for name in names}

    def _is_ignored(self, folder: str) -> bool:
        upwards = (PurePosixPath(folder), *PurePosixPath(folder).parents)
        return any(ignoring.ignores_everything(self.path / each) for each in upwards)

    def _make_folder(self, folder: str, undo: ExitStack) -> None:
        path = self.path / folder
        missing = [each for each in (path, *path.parents) if not each.exists()]
        for each in reversed(missing):
            each.mkdir(exist_ok=True)
            undo.callback(_remove_if_unused, each)
        if missing and self.private and not self._is_ignored(folder):
            ignoring.ignore_everything(path)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """Inside the folder, so that a move is a rename. A killed run leaves it to the next."""
        scratch = self.path / f".alzfuse-{self.command}.partial"
        with suppress(FileNotFoundError):
            shutil.rmtree(scratch)
        try:
            (scratch / "new").mkdir(parents=True)
            ignoring.ignore_everything(scratch)
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _folders(names: Iterable[str]) -> list[str]:
    """The top folder, and then each that leads to one of these files, parents first."""
    return [".", *sorted({str(up) for name in names for up in PurePosixPath(name).parents[:-1]})]


def _identity(path: Path) -> tuple[int, int]:
    status = path.lstat()
    return status.st_dev, status.st_ino


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    undo.callback(lambda: source.exists() or target.rename(source))
    source.rename(target)


def _remove_if_unused(folder: Path) -> None:
    with suppress(OSError):
        if ignoring.ignores_everything(folder) and len(list(folder.iterdir())) == 1:
            (folder / ignoring.GITIGNORE).unlink()
        folder.rmdir()
