"""What stands for the user's code in cache keys: its source, or its package's version."""

import hashlib
import sys
from functools import cache, lru_cache
from importlib.metadata import distributions, packages_distributions
from importlib.util import find_spec
from pathlib import Path

from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest
from alzfuse.core.imports import Imports, follow_imports
from alzfuse.core.plugins import PLUGINS, is_plugin, plugin_files, plugins_root
from alzfuse.core.revisions import LIBRARIES, Versions, library_version, step_versions, steps_in
from alzfuse.core.version import __version__

# Code that imports these can load any file, so all of its package counts.
DYNAMIC = {"importlib", "pkgutil", "runpy"}
NOTES = (".md", ".rst", ".ipynb")


def code_versions(path: str) -> Versions:
    """All that decides what a module does, given its name or the import path of a thing in it."""
    if names := steps_in(path):
        return step_versions(names)
    module, package = path.replace(":", "."), path.replace(":", ".").partition(".")[0]
    if package == "alzfuse":
        return {"alzfuse": __version__}
    if (root := _source_root(package)) is None:
        return _installed(package)
    imports = _imports(module, root)
    digests = [(file.relative_to(root).as_posix(), _digest(file)) for file in _files(module, root)]
    found = {path: hashlib.sha256(repr(digests).encode()).hexdigest()[:12]}
    for name in imports.others:
        if name.startswith("alzfuse."):
            found |= _alzfuse_versions(name)
        elif "." not in name and name not in (package, "alzfuse") and _is_importable(name):
            found |= _dependency(name)
    return found


def plugin_sources(path: str) -> list[Path]:
    """The files of `plugins/` that the code at this import path can read."""
    return _files(path.replace(":", "."), plugins_root()) if is_plugin(path) else []


def _files(module: str, root: Path) -> list[Path]:
    imports, package = _imports(module, root), module.partition(".")[0]
    files = set(imports.files.values())
    if DYNAMIC & imports.others or any(b"__import__" in file.read_bytes() for file in files):
        files.update((root / package).rglob("*.py"))
    if package == PLUGINS:
        files.update(file for file in plugin_files(root) if file.suffix not in (".py", *NOTES))
    return sorted(files)


def _imports(module: str, root: Path) -> Imports:
    try:
        # In a checkout the library lies beside plugins/, and is still known by its revisions.
        imports = follow_imports(module, root, lambda name: name.partition(".")[0] == "alzfuse")
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    if not imports.files and is_plugin(module):
        raise InputError(f"{root / PLUGINS} has no file for {module}")
    return imports


def _source_root(package: str) -> Path | None:
    """The folder that holds a package whose source can change while its version does not."""
    if package == PLUGINS:
        return plugins_root()
    if package == "__main__":
        raise InputError("code in a notebook or script cannot be cached. Move it into plugins/")
    if package in LIBRARIES or package in sys.stdlib_module_names:
        return None
    if (spec := find_spec(package)) is None:
        raise InputError(f"the package {package} is not installed")
    found = [each for name in _distributions(package) for each in distributions(name=name)]
    # pip leaves this file for whatever came from a folder, a file or a URL, and not from an index.
    if found and not any(each.read_text("direct_url.json") for each in found):
        return None
    return Path([*(spec.submodule_search_locations or ()), str(spec.origin)][0]).parent


def _installed(package: str) -> Versions:
    if package in sys.stdlib_module_names:
        return {}
    names = [LIBRARIES[package]] if package in LIBRARIES else _distributions(package)
    return {name: library_version(name) for name in names}


def _dependency(package: str) -> Versions:
    """A package that the user's code imports. One that is edited in place counts whole."""
    if (root := _source_root(package)) is None:
        return _installed(package)
    files = sorted([*(root / package).rglob("*.py"), *root.glob(f"{package}.py")])
    return {package: hashlib.sha256(repr(list(map(_digest, files))).encode()).hexdigest()[:12]}


def _alzfuse_versions(name: str) -> Versions:
    """The versions behind an import from alzfuse. A private name ties code to the release."""
    deeper = {"alzfuse": __version__} if name.count(".") > 1 else {}
    return step_versions(steps_in(name)) | deeper


def _is_importable(package: str) -> bool:
    """An optional import may name a package that is not there."""
    return package not in sys.stdlib_module_names and find_spec(package) is not None


@cache
def _distributions(package: str) -> list[str]:
    """Most have the package's name, which spares a slow search through all of them."""
    return [package] if any(distributions(name=package)) else _owners().get(package, [])


_owners = cache(packages_distributions)


def _digest(file: Path) -> str:
    """A plugin's pretrained weights are large, and are asked about for every fit."""
    status = file.stat()
    large = status.st_size > 2**20
    return _remembered(file, status.st_size, status.st_ctime_ns) if large else file_digest(file)


@lru_cache(64)
def _remembered(file: Path, size: int, changed: int) -> str:
    return file_digest(file)
