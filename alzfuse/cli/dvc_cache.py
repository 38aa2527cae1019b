"""DVC's cache shares the outs' files by hardlink, and trusts any object that is read-only.

So an edit in place, by root or by an editor that forces the write, changes what DVC restores.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dvc.config import Config

from alzfuse.cli import study
from alzfuse.core.fingerprint import Stamped, remembered_digests
from alzfuse.core.settings import read_yaml

MD5 = re.compile(r"[0-9a-f]{32}")


def remove_edited_objects() -> Iterator[str]:
    """Remove each object whose content is not what its name says, and tell of it.

    DVC then runs the stage again. Only an object that is new or was written to is read.
    """
    folder = study.home() / ".dvc"
    root = Path(Config(str(folder))["cache"].get("dir") or folder / "cache") / "files/md5"
    found = remembered_digests(_objects(root), study.cache_folder() / "dvc-digests.json", _md5)
    for name, digest in found.items():
        if digest != name:
            edited = _object(root, name)
            outs = [out for out in _outs_of_size(edited.stat().st_size) if _md5(out) == digest]
            edited.unlink(missing_ok=True)
            if outs:  # DVC may have "restored" the edit already, and stored it as a result
                _object(root, digest).unlink(missing_ok=True)
            what = ", ".join(map(str, outs)) or "An output"
            yield (
                f"{what} was edited in place, and with it {edited}. "
                "The edit is dropped, and the file will be made again."
            )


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


def _outs_of_size(size: int) -> Iterator[Path]:
    lock = Path("dvc.lock")
    for stage in read_yaml(lock).get("stages", {}).values() if lock.exists() else ():
        for out in (Path(each["path"]) for each in stage.get("outs", [])):
            files = filter(Path.is_file, (out, *out.rglob("*")))
            yield from (file for file in files if file.stat().st_size == size)


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
