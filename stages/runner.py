"""What surrounds every stage: one writer at a time, a guard against stale results, a run record."""

import os
import platform
import shutil
import signal
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from alzfuse.core.code import CODE_ROOT, code_files, engine_versions
from alzfuse.core.errors import InputError
from alzfuse.core.files import atomic, file_digest, write_json
from alzfuse.core.locks import folder_lock
from alzfuse.core.process import STARTED, exit_with_parent
from alzfuse.core.progress import heartbeat
from alzfuse.core.settings import read_yaml
from alzfuse.study import layout as study

# Long enough for the stage of a killed run to notice, and end.
LOCK_SECONDS = 5


def run_stage(main: Callable[..., None]) -> None:
    """Call `main` with the command line's words, and turn the user's errors into a message."""
    module, words = f"stages.{Path(sys.argv[0]).stem}", sys.argv[1:]
    stage = " ".join([module, *words])
    # The launcher names DVC's process, which may have been killed while we were importing.
    if parent := int(os.environ.get("ALZFUSE_PARENT", os.getppid())):
        exit_with_parent(parent)
    try:
        stage, keys = _declared(module, words)
        for folder in (Path("data"), study.cache_folder()):
            folder.mkdir(parents=True, exist_ok=True)
        # Experiments share the cache with each other, and not with `alzfuse prune`.
        with (
            FileLock("data/.stage.lock", timeout=LOCK_SECONDS),
            folder_lock(study.cache_folder(), shared=True),
        ):
            _detach_small_outs()
            before = _inputs(module, keys) | dict.fromkeys(_edited_while_importing(module))
            with heartbeat(stage):
                main(*words)
            after = _inputs(module, keys)
        # DVC hashes params and code after the run, and would credit our output to the new ones.
        if changed := sorted(key for key in before if before[key] != after.get(key)):
            raise InputError(f"{', '.join(changed)} changed while this stage ran. Run it again")
        _record(stage, engine_versions(module))
    except Timeout:
        sys.exit("\nalzfuse: another run is at work in this study. Run again once it has ended\n")
    except (InputError, OSError) as error:
        sys.exit(f"\nalzfuse, stage {stage}:\n{error}\n")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _declared(module: str, words: list[str]) -> tuple[str, list[str]]:
    """The name of the stage that has this command, and the params that DVC tracks for it."""
    for name, stage in read_yaml(Path("dvc.yaml"))["stages"].items():
        body = stage.get("do", stage)
        for item in stage.get("foreach", [""]):
            if str(body["cmd"]).replace("${item}", str(item)).endswith(" ".join([module, *words])):
                keys = [key.replace("${item}", item) for key in body.get("params", [])]
                return f"{name}@{item}".rstrip("@"), keys
    raise InputError(f"no stage of dvc.yaml runs {module} {' '.join(words)}")


def _detach_small_outs() -> None:
    """Give earlier stages' tables their own copies, so that no edit of one reaches DVC's cache."""
    for file in [each for out in study.SMALL_OUTS for each in (out, *out.rglob("*"))]:
        if file.is_file() and file.lstat().st_nlink > 1:
            with atomic(file) as partial:
                shutil.copy2(file, partial)


def _inputs(module: str, keys: list[str]) -> dict[str, Any]:
    code = {str(file.relative_to(CODE_ROOT)): file_digest(file) for file in code_files(module)}
    return code | {key: study.param(key) for key in keys}


def _edited_while_importing(module: str) -> list[str]:
    edited = [file for file in code_files(module) if STARTED < file.stat().st_ctime < time.time()]
    return [str(file.relative_to(CODE_ROOT)) for file in edited]


def _record(stage: str, versions: dict[str, str]) -> None:
    moment = datetime.fromtimestamp(STARTED, UTC)
    params = study.all_params()
    record = {
        "stage": stage,
        "started": moment.isoformat(timespec="seconds"),
        "seconds": round(time.time() - STARTED, 2),
        "runtime": os.environ.get("ALZFUSE_RUNTIME", "native"),
        "platform": platform.platform(),
        "versions": {"python": platform.python_version(), **versions},
        "seeds": {
            "folds": (params.get("folds") or {}).get("seeds"),
            "synthetic": (params.get("synthetic") or {}).get("seed"),
        },
    }
    write_json(study.home() / f"data/runs/{moment:%Y%m%dT%H%M%S.%f}-{stage}.json", record)
