"""The pipeline's files, as a study gets its own copy of them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from alzfuse.core.code import CODE_ROOT
from alzfuse.core.errors import InputError
from alzfuse.core.files import atomic, write_text

# A wheel carries these files inside the package (see setup.py); a checkout has them beside it.
PACKAGED = CODE_ROOT / "alzfuse/_pipeline"
ORIGIN = PACKAGED if PACKAGED.is_dir() else CODE_ROOT
NOT_CODE = shutil.ignore_patterns("__pycache__", "*.partial", PACKAGED.name)
# The user's own lines in these survive an upgrade.
MERGED = (".gitignore", ".dvcignore", ".gitattributes")


def pipeline_paths() -> list[str]:
    return (ORIGIN / "pipeline.txt").read_text().splitlines()[1:]


def preset_file(name: str) -> Path:
    return ORIGIN / ("params.yaml" if name == "demo" else f"presets/{name}.yaml")


def preset_names() -> list[str]:
    """None in a study's copy, whose params.yaml is its own and not the demo's."""
    names = sorted(file.stem for file in (ORIGIN / "presets").glob("*.yaml"))
    return ["demo", *names] if names else []


def copy_pipeline(study: Path) -> None:
    sources = {name: ORIGIN / name for name in pipeline_paths()} | {
        "alzfuse": CODE_ROOT / "alzfuse"
    }
    for name, source in sources.items():
        target = study / name
        if source.is_dir():
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(source, target, ignore=NOT_CODE, copy_function=shutil.copyfile)
        elif name in MERGED and target.exists():
            # Later lines override earlier ones, so ours keep their order, and the user's follow.
            ours = source.read_bytes().splitlines()
            own = [line for line in target.read_bytes().splitlines() if line not in ours]
            _replace(target, b"\n".join([*ours, *own, b""]))
        else:
            _replace(target, source.read_bytes())
    (study / "docker/launch").chmod(0o755)
    # For the launcher, so that the study runs without an environment of its own.
    write_text(study / ".interpreter", sys.executable)


def _replace(target: Path, content: bytes) -> None:
    """A link is replaced itself: git holds no copy of what it leads to."""
    with atomic(target) as partial:
        partial.write_bytes(content)


def git(study: Path, *words: str) -> str:
    if not shutil.which("git"):
        raise InputError("a study is a git repository, and git is not on PATH")
    # The user's global ignore patterns, such as *.html, must not hide the pipeline's files.
    command = ["git", "-c", f"core.excludesFile={os.devnull}", *words]
    run = subprocess.run(command, cwd=study, capture_output=True, text=True)
    if run.returncode:
        raise InputError(f"git {' '.join(words)}: {run.stderr.strip()}")
    return run.stdout
