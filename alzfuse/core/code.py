"""Which code a module runs, read from its source so that nothing heavy is imported."""

import ast
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest

CODE_ROOT = Path(__file__).parents[2]

# Libraries whose version can change a result, by import name.
ENGINES = {
    "ants": "antspyx",
    "dcm2niix": "dcm2niix",
    "deepbet": "deepbet",
    "monai": "monai",
    "nibabel": "nibabel",
    "numpy": "numpy",
    "pydicom": "pydicom",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "timm": "timm",
    "torch": "torch",
    "xgboost": "xgboost",
}

# Each file as it was when this process first read it.
_digested: dict[Path, str] = {}


def source_file(module: str) -> Path:
    return CODE_ROOT / f"{module.replace('.', '/')}.py"


def _is_ours(module: str) -> bool:
    return module.startswith(("alzfuse.", "stages.")) and source_file(module).is_file()


@cache
def _direct_imports(module: str) -> frozenset[str]:
    """Imports at any depth of the file, and modules named in strings, as a registry does."""
    names: set[str] = set()
    for node in ast.walk(ast.parse(source_file(module).read_bytes())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
            names.update(f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and str(node.value).startswith("alzfuse."):
            names.add(str(node.value).partition(":")[0])
    return frozenset(names)


def _all_imports(module: str) -> set[str]:
    found, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending.extend(_direct_imports(name) if _is_ours(name) else ())
    return found


def code_files(module: str) -> list[Path]:
    """Our source files that `module` can run, each with its data files of the same name."""
    sources = [source_file(name) for name in _all_imports(module) if _is_ours(name)]
    data = [source.with_suffix(kind) for source in sources for kind in (".yaml", ".html", ".css")]
    return sorted(sources + [file for file in data if file.is_file()])


def engine_versions(module: str) -> dict[str, str]:
    used = {name.partition(".")[0] for name in _all_imports(module)}
    return {ENGINES[name]: _version(ENGINES[name]) for name in sorted(used & ENGINES.keys())}


@cache
def _version(distribution: str) -> str:
    try:
        return version(distribution).partition("+")[0]
    except PackageNotFoundError:
        return "absent"


@cache
def code_digest(module: str) -> str:
    """Changes with any code that `module` imports, and with the versions of its engines."""
    digests = [_digested.setdefault(file, file_digest(file)) for file in code_files(module)]
    return hashlib.sha256(repr((digests, engine_versions(module))).encode()).hexdigest()


def digested_code() -> dict[Path, str]:
    """The files behind every `code_digest` so far."""
    return dict(_digested)


def check_unedited(code: Mapping[Path, str]) -> None:
    if edited := [file for file, digest in code.items() if file_digest(file) != digest]:
        names = ", ".join(str(file.relative_to(CODE_ROOT)) for file in edited)
        raise InputError(f"{names} changed during this run. Run it again")
