"""Which source files a module can run, read from their text so that nothing is imported."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path


@dataclass
class Imports:
    """`files` are the module's own package's, by module name. `others` lie outside that."""

    files: dict[str, Path] = field(default_factory=dict)
    others: set[str] = field(default_factory=set)


def follow_imports(module: str, root: Path, stop_at: Callable[[str], bool]) -> Imports:
    """Follow a module's imports, those in functions too, through the modules under `root`.

    A module for which `stop_at` is true is listed among the others, and not followed.
    """
    found, pending = Imports(), [module]
    while pending:
        if (name := pending.pop()) in found.files or name in found.others:
            continue
        file = None if name != module and stop_at(name) else source_file(name, root)
        if file is None:
            found.others.add(name)
        else:
            found.files[name] = file
            pending += _imported(name, file, file.read_bytes())
        pending += filter(None, [name.rpartition(".")[0]])
    return found


def source_file(module: str, root: Path) -> Path | None:
    """The file of a module or package under `root`, if there is one."""
    path = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, (path / "__init__.py", Path(f"{path}.py"))), None)


@lru_cache(1024)  # a key is made for each scan and fit, and parsing is most of its cost
def _imported(module: str, file: Path, source: bytes) -> tuple[str, ...]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names: list[str] = []
    for node in _executed(ast.parse(source, file)):
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += (f"{base}.{alias.name}" for alias in node.names)
    return tuple(names)


def _executed(node: ast.AST) -> Iterator[ast.AST]:
    """Every node, but for what only a type checker reads."""
    yield node
    for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if for_types else ast.iter_child_nodes(node):  # type: ignore[attr-defined]
        yield from _executed(child)
