"""The few files that every study gets from the installed alzfuse, and the presets."""

import sys
from pathlib import Path

from alzfuse.core.errors import InputError
from alzfuse.core.files import CODE_ROOT, atomic, file_digest, read_json, write_json, write_text

# A wheel carries these files inside the package (see setup.py); a checkout has them beside it.
PACKAGED = CODE_ROOT / "alzfuse/_pipeline"
ORIGIN = PACKAGED if PACKAGED.is_dir() else CODE_ROOT
LAYOUT = 2
# The layout's version, and the digests by which the user's edits to `COPIED` are known.
RECORD = ".alzfuse.json"
COPIED = ("dvc.yaml", "docker/launch", ".dvc/plots/training-curves.json")
# The user's own lines in these survive an upgrade.
MERGED = (".gitignore", ".dvcignore", ".gitattributes")


def preset_file(name: str) -> Path:
    return ORIGIN / ("params.yaml" if name == "demo" else f"presets/{name}.yaml")


def preset_names() -> list[str]:
    return ["demo", *sorted(file.stem for file in (ORIGIN / "presets").glob("*.yaml"))]


def stage_file(name: str) -> Path:
    return ORIGIN / f"stages/{name}.py"


def outdated_files(root: Path) -> dict[str, bool]:
    """The copied files that this alzfuse has in another form, and whether the user edited each."""
    given = _record(root)
    return {
        name: (root / name).is_file() and file_digest(root / name) != given.get(name)
        for name in COPIED
        if not (root / name).is_file()
        or file_digest(ORIGIN / name) not in (given.get(name), file_digest(root / name))
    }


def write_template(root: Path) -> None:
    """Bring a study's files up to date. Set edited ones aside first: see `outdated_files`."""
    for name in outdated_files(root):
        _replace(root / name, (ORIGIN / name).read_bytes())
    (root / "docker/launch").chmod(0o755)
    for name in MERGED:
        # Later lines override earlier ones, so ours keep their order, and the user's follow.
        ours = (ORIGIN / name).read_bytes().splitlines()
        there = (root / name).read_bytes().splitlines() if (root / name).exists() else []
        _replace(
            root / name, b"\n".join([*ours, *(line for line in there if line not in ours), b""])
        )
    digests = {name: file_digest(ORIGIN / name) for name in COPIED}
    write_json(root / RECORD, {"layout": LAYOUT, "files": digests})
    # For the launcher, so that the study runs without an environment of its own.
    write_text(root / ".interpreter", sys.executable)


def _record(root: Path) -> dict[str, str]:
    try:
        record = read_json(root / RECORD)
    except (FileNotFoundError, ValueError):
        return {}
    if record["layout"] > LAYOUT:
        raise InputError(
            f"this study has layout {record['layout']}, and this alzfuse reads up to {LAYOUT}. "
            "Install the alzfuse that its requirements.txt names"
        )
    return record["files"]


def _replace(target: Path, content: bytes) -> None:
    """A link is replaced itself: git holds no copy of what it leads to."""
    with atomic(target) as partial:
        partial.write_bytes(content)
