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
from alzfuse.core.code import code_files, engine_versions
from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, write_json
from alzfuse.core.process import ONE_THREAD, exit_with_parent
from alzfuse.core.settings import read_yaml


def run_stage(main: Callable[..., None]) -> None:
    """Call `main` with the command line's words, and turn the user's errors into a message."""
    name = Path(sys.argv[0]).stem
    stage = "@".join([name, *sys.argv[1:]])
    if parent := os.getppid():  # zero when this is a container's first process
        exit_with_parent(parent)
    os.environ.update(ONE_THREAD)
    try:
        Path("data").mkdir(exist_ok=True)
        with FileLock("data/.stage.lock"):
            started, before = time.time(), _inputs(name, *sys.argv[1:])
            main(*sys.argv[1:])
            after = _inputs(name, *sys.argv[1:])
        # DVC hashes params and code after the run, and would credit our output to the new ones.
        if changed := sorted(key for key in before if before[key] != after.get(key)):
            raise InputError(f"{', '.join(changed)} changed while this stage ran. Run it again")
        _record(stage, started, engine_versions(f"stages.{name}"))
    except (InputError, OSError) as error:
        sys.exit(f"\nalzfuse, stage {stage}:\n{error}\n")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _inputs(name: str, item: str = "") -> dict[str, Any]:
    """The code that the stage can run and the params that DVC tracks for it."""
    definition = read_yaml(Path("dvc.yaml"))["stages"][name]
    keys = [
        key.replace("${item}", item) for key in definition.get("do", definition).get("params", [])
    ]
    code = {str(file): file_digest(file) for file in code_files(f"stages.{name}")}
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
