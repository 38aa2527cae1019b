"""Which source files a module can run, read from their text so that nothing is imported."""

import ast
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from importlib.util import resolve_name
from pathlib import Path


@dataclass
class Imports:
    """`files` are the module's own package's, by module name. `others` lie outside that."""

    files: dict[str, Path] = field(default_factory=dict)
    others: set[str] = field(default_factory=set)


def follow_imports(module: str, root: Path, stop_at: Container[str] = ()) -> Imports:
    """Follow a module's imports, those in functions too, through the modules under `root`.

    The modules of `stop_at` are listed among the others, and not followed.
    """
    found, pending = Imports(), [module]
    while pending:
        name = pending.pop()
        file = source_file(name, root)
        if file is None or (name in stop_at and name != module):
            found.others.add(name)
        elif name not in found.files:
            found.files[name] = file
            pending += _imported(name, file)
        if "." in name and (parent := name.rpartition(".")[0]) not in found.others:
            pending.append(parent)
    return found


def source_file(module: str, root: Path) -> Path | None:
    """The file of a module or package under `root`, if there is one."""
    path = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, (path / "__init__.py", Path(f"{path}.py"))), None)


def _imported(module: str, file: Path) -> Iterator[str]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    for node in _executed(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _executed(node: ast.AST) -> Iterator[ast.AST]:
    """Every node, but for what only a type checker reads."""
    yield node
    for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if for_types else ast.iter_child_nodes(node):  # type: ignore[attr-defined]
        yield from _executed(child)
