"""DVC's cache shares the outs' files by hardlink, and trusts any object that is read-only.

So an edit in place, by root or by an editor that forces the write, changes what DVC restores.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dvc.config import Config

from alzfuse.core.files import link
from alzfuse.core.fingerprint import Stamped, remembered_digests
from alzfuse.core.settings import read_yaml
from alzfuse.study.folder import StudyFolder

MD5 = re.compile(r"[0-9a-f]{32}")
LAUNCHER = "docker/launch "  # in the command of each of our stages


def set_aside_edited_objects(study: StudyFolder) -> Iterator[str]:
    """Move each out's object whose content is not what its name says, and tell of it.

    DVC then runs the stage again. Only an object that is new or was written to is read.
    """
    folder = study.home / ".dvc"
    cache = Path(Config(str(folder))["cache"].get("dir") or folder / "cache")
    root = cache / "files/md5"
    found = remembered_digests(_objects(root), study.cache.root / "dvc-digests.json", _md5)
    edits = {name: digest for name, digest in found.items() if digest != name}
    ours = _pipelines_objects(study, root, cache / "runs") if edits else set()
    for name in sorted(edits.keys() & ours):
        edited, digest = _object(root, name), edits[name]
        outs = [out for out in _outs_of_size(study, edited.stat().st_size) if _md5(out) == digest]
        # In the form of an entry that no result needs, so that `alzfuse prune` clears it.
        aside = study.cache.folder(digest) / (outs[0].name if outs else name)
        link(edited, aside)
        edited.unlink(missing_ok=True)
        # DVC may have "restored" the edit already, and stored it as a result.
        if digest in ours and found.get(digest) == digest:
            _object(root, digest).unlink(missing_ok=True)
        what = ", ".join(map(str, outs)) or "An output"
        yield (
            f"{what} was edited in place, and with it {edited}. The file will be made again. "
            f"The edit is kept as {aside}, until `alzfuse prune`."
        )


def _pipelines_objects(study: StudyFolder, root: Path, runs: Path) -> set[str]:
    """Those of the lock, and of earlier runs of our stages, which DVC could restore."""
    names = {out["md5"] for out in _locked_outs(study) if "md5" in out}
    for record in filter(Path.is_file, runs.glob("*/*/*")):
        # As text: there may be thousands, and YAML is slow to parse.
        inputs, _, outs = record.read_text(errors="replace").partition("\nouts:")
        if LAUNCHER in inputs:
            names.update(re.findall(rf"md5: '?({MD5.pattern}(?:\.dir)?)", outs))
    for listing in [_object(root, name) for name in names if name.endswith(".dir")]:
        with suppress(FileNotFoundError):  # not pulled, or collected
            names.update(MD5.findall(listing.read_text(errors="replace")))
    return names


def _object(root: Path, name: str) -> Path:
    return root / name[:2] / name[2:]


def _objects(root: Path) -> dict[str, Stamped]:
    objects = {}
    for bucket in root.glob("??"):
        for file in os.scandir(bucket):
            with suppress(FileNotFoundError):  # a `dvc gc` beside us
                if MD5.fullmatch(name := bucket.name + file.name):
                    status = file.stat()
                    # Not the change time, which every new link moves.
                    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
                    objects[name] = file.path, stamp, status.st_mtime
    return objects


def _locked_outs(study: StudyFolder) -> Iterator[dict[str, Any]]:
    lock = study.root / "dvc.lock"
    for stage in read_yaml(lock).get("stages", {}).values() if lock.exists() else ():
        yield from stage.get("outs", [])


def _outs_of_size(study: StudyFolder, size: int) -> Iterator[Path]:
    for out in (study.root / each["path"] for each in _locked_outs(study)):
        files = filter(Path.is_file, (out, *out.rglob("*")))
        yield from (file for file in files if file.stat().st_size == size)


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
