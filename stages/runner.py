"""What surrounds every stage: one writer at a time, a guard against stale results, a run record."""

import os
import platform
import signal
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from alzfuse.cli import study
from alzfuse.core.code import CODE_ROOT, code_files, engine_versions
from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, write_json
from alzfuse.core.process import exit_with_parent
from alzfuse.core.settings import read_yaml


def run_stage(main: Callable[..., None]) -> None:
    """Call `main` with the command line's words, and turn the user's errors into a message."""
    module, words = f"stages.{Path(sys.argv[0]).stem}", sys.argv[1:]
    stage, keys = _declared(module, words)
    if parent := os.getppid():  # zero when this is a container's first process
        exit_with_parent(parent)
    try:
        Path("data").mkdir(exist_ok=True)
        with FileLock("data/.stage.lock"):
            started, before = time.time(), _inputs(module, keys)
            main(*words)
            after = _inputs(module, keys)
        # DVC hashes params and code after the run, and would credit our output to the new ones.
        if changed := sorted(key for key in before if before[key] != after.get(key)):
            raise InputError(f"{', '.join(changed)} changed while this stage ran. Run it again")
        _record(stage, started, engine_versions(module))
    except (InputError, OSError) as error:
        sys.exit(f"\nalzfuse, stage {stage}:\n{error}\n")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _declared(module: str, words: list[str]) -> tuple[str, list[str]]:
    """The name of the stage that has this command, and the params that DVC tracks for it."""
    for name, stage in read_yaml(Path("dvc.yaml"))["stages"].items():
        body = stage.get("do", stage)
        for item in stage.get("foreach", [""]):
            if body["cmd"].replace("${item}", item).endswith(" ".join([module, *words])):
                keys = [key.replace("${item}", item) for key in body.get("params", [])]
                return f"{name}@{item}".rstrip("@"), keys
    raise InputError(f"no stage of dvc.yaml runs {module} {' '.join(words)}")


def _inputs(module: str, keys: list[str]) -> dict[str, Any]:
    code = {str(file.relative_to(CODE_ROOT)): file_digest(file) for file in code_files(module)}
    return code | {key: study.param(key) for key in keys}


def _record(stage: str, started: float, versions: dict[str, str]) -> None:
    moment = datetime.fromtimestamp(started, UTC)
    params = study.all_params()
    record = {
        "stage": stage,
        "started": moment.isoformat(timespec="seconds"),
        "seconds": round(time.time() - started, 2),
        "runtime": os.environ.get("ALZFUSE_RUNTIME", "native"),
        "platform": platform.platform(),
        "versions": {"python": platform.python_version(), **versions},
        "seeds": {
            "folds": (params.get("folds") or {}).get("seeds"),
            "synthetic": (params.get("synthetic") or {}).get("seed"),
        },
    }
    write_json(study.home() / f"data/runs/{moment:%Y%m%dT%H%M%S.%f}-{stage}.json", record)
