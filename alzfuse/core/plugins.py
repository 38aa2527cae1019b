"""Importing the user's code: `plugins/` of a study or a model folder, or an installed package."""

import re
import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType
from typing import Annotated, Any

import cloudpickle
from pydantic import AfterValidator

from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest
from alzfuse.core.fingerprint import walk_files
from alzfuse.core.memory import Job

PLUGINS = "plugins"
IMPORT_PATH = re.compile(r"[^\W\d]\w*(\.\w+)*[.:]\w+")


def _import_path(given: str) -> str:
    if not IMPORT_PATH.fullmatch(given):
        raise ValueError(f"should be an import path such as plugins.mine:Name, got {given!r}")
    return given


ImportPath = Annotated[str, AfterValidator(_import_path)]


class _SourceOnly(SourceFileLoader):
    """Writes no bytecode into the user's folder, and trusts none that it finds there."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@dataclass
class _Finder:
    """Finds `plugins` in `root` from any working directory. `sources` has its files' digests."""

    root: Path | None = None
    sources: dict[Path, str] | None = None

    def find_spec(self, name: str, path: Sequence[str] | None, _: Any = None) -> ModuleSpec | None:
        if not is_plugin(name):
            return None
        spec = PathFinder.find_spec(name, path or [str(self.root)])
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceOnly(name, spec.loader.path)
        if spec and spec.submodule_search_locations:  # or it would follow changes to sys.path
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec


_finder = _Finder()


def is_plugin(path: str) -> bool:
    """Whether an import path leads into `plugins/`."""
    return path.replace(":", ".").partition(".")[0] == PLUGINS


def use_plugins(root: Path) -> None:
    """From now on `plugins` means `root/plugins`, as its files are at this moment."""
    root = root.resolve()
    sources = {file: file_digest(file) for file in plugin_files(root) if file.suffix == ".py"}
    if (root, sources) != (_finder.root, _finder.sources):
        _finder.root, _finder.sources = root, sources
        for name in list(filter(is_plugin, sys.modules)):
            del sys.modules[name]
        invalidate_caches()
    if not any(each is _finder for each in sys.meta_path):
        sys.meta_path.insert(0, _finder)


def plugins_root() -> Path:
    """The folder that holds the `plugins/` in use."""
    return _finder.root or Path.cwd()


def plugin_files(root: Path) -> list[Path]:
    """All files of `root/plugins`, but for hidden ones, bytecode and editors' backups."""
    names = walk_files(root / PLUGINS) if (root / PLUGINS).is_dir() else ()
    files = (root / PLUGINS / name for name in names if not name.endswith((".pyc", "~", "#")))
    return list(filter(Path.is_file, files))


def import_object(path: str) -> Any:
    """The class or function at an import path. A failure names the line at fault."""
    try:
        return resolve_name(path)
    except Exception as error:
        raise InputError(f"{path} cannot be imported: {describe_exception(error)}") from None


def describe_exception(error: Exception) -> str:
    """An exception of the user's code on one line, with its last place in `plugins/`."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if Path(each.filename).is_relative_to(plugins_root() / PLUGINS)]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{where}"


@dataclass(frozen=True)
class WithPlugins:
    """A job for a worker, which must find these plugins before it can unpack the job."""

    root: Path
    job: Job

    def __call__(self) -> Any:
        return self.job()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (_unpack_and_run, self.root, cloudpickle.dumps(self.job))


def _unpack_and_run(root: Path, job: bytes) -> Any:
    use_plugins(root)
    return cloudpickle.loads(job)()
