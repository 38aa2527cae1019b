"""Running git."""

import os
import shutil
import subprocess
from pathlib import Path

from alzfuse.core.errors import InputError


def git(folder: Path, *words: str) -> str:
    """Run a git command in a folder, and return its output."""
    if not shutil.which("git"):
        raise InputError("a study is a git repository, and git is not on PATH")
    # The user's global ignore patterns, such as *.html, must not hide a study's files.
    command = ["git", "-c", f"core.excludesFile={os.devnull}", *words]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if run.returncode:
        raise InputError(f"git {' '.join(words)}: {run.stderr.strip()}")
    return run.stdout
