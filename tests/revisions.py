"""The guard on alzfuse/core/revisions.yaml, and the tool that keeps it.

python -m tests.revisions                     which steps' code has changed
python -m tests.revisions --raise STEP ...    their results change, so studies recompute them
python -m tests.revisions --confirm STEP ...  their results stay the same; `all` for the rest
"""

import argparse
import ast
import hashlib
from dataclasses import replace
from functools import cache

from alzfuse.core.files import CODE_ROOT
from alzfuse.core.imports import follow_imports
from alzfuse.core.revisions import LIBRARIES, REVISIONS, steps

# These decide where and when work runs, and not what it gives.
PLUMBING = {"alzfuse.core.cache", "alzfuse.core.pool", "alzfuse.core.user_code"}
DATA = (".yaml", ".html", ".css", ".j2")
# What a library's results rest on, though our code may not import it.
IMPLIED = {"scikit-learn": {"scipy"}, "monai": {"torch"}, "timm": {"torch"}, "deepbet": {"torch"}}


def syntax(node):
    """A syntax tree without docstrings, in a form that every version of Python agrees on."""
    if isinstance(node, list):
        return [syntax(each) for each in node if not is_docstring(each) and not is_blank(each)]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: syntax(value) for name, value in ast.iter_fields(node)}
    return type(node).__name__, {k: v for k, v in fields.items() if v is not None and v != []}


@cache  # steps share most of their files
def parsed(source):
    return syntax(ast.parse(source))


def is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def is_blank(node):
    """Python 3.12 leaves such pieces in f-strings."""
    return isinstance(node, ast.Constant) and node.value == ""


def data_files(sources):
    """Templates and tables: those beside a source file that share its name, or are named in one."""
    found = {file for source in sources for file in map(source.with_suffix, DATA) if file.exists()}
    text = "".join(file.read_text() for file in (*sources, *found))
    beside = (file for folder in {each.parent for each in sources} for file in folder.iterdir())
    found.update(file for file in beside if file.suffix in DATA and f'{file.name}"' in text)
    return sorted(file for file in found if file.name != REVISIONS.name)


def measured(name, root=CODE_ROOT):
    """The step as its code is now."""
    step = steps()[name]
    starts = {other.module for other in steps().values()} - {step.module}
    imports = follow_imports(step.module, root, (starts | PLUMBING | {"alzfuse"}).__contains__)
    sources = sorted(imports.files.values())
    trees = [parsed(file.read_bytes()) for file in sources]
    texts = [file.read_text() for file in data_files(sources)]
    # An engine's adapter may load its library's files, and never import it.
    used = imports.others | {file.stem for file in sources if file.parent.name == "engines"}
    libraries = {LIBRARIES[each] for each in used if each in LIBRARIES}
    return replace(
        step,
        uses=[other for other, each in steps().items() if each.module in starts & imports.others],
        libraries=sorted(libraries.union(*(IMPLIED.get(each, ()) for each in libraries))),
        code=hashlib.sha256(repr((trees, texts)).encode()).hexdigest()[:12],
    )


def unconfirmed(root=CODE_ROOT):
    return [name for name, step in steps().items() if measured(name, root) != step]


def record(names, raised):
    header = REVISIONS.read_text().partition("\n\n")[0]
    blocks = []
    for name, step in steps().items():
        step = measured(name) if name in (*names, *raised) else step
        blocks.append(
            f"{name}:\n  revision: {step.revision + (name in raised)}\n  module: {step.module}\n"
            f"  uses: [{', '.join(step.uses)}]\n  libraries: [{', '.join(step.libraries)}]\n"
            f'  code: "{step.code}"\n'
        )
    REVISIONS.write_text("\n\n".join([header, "".join(blocks)]))
    steps.cache_clear()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--raise", dest="raised", nargs="+", default=[], choices=steps())
    parser.add_argument("--confirm", nargs="+", default=[], choices=["all", *steps()])
    given = parser.parse_args()
    record(list(steps()) if "all" in given.confirm else given.confirm, given.raised)
    print("Neither raised nor confirmed:", ", ".join(unconfirmed()) or "none")
