"""What surrounds every stage: one writer at a time, a guard against stale results, a run record."""

import os
import platform
import shutil
import time
from datetime import UTC, datetime
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

from filelock import FileLock, Timeout

from alzfuse.core.errors import InputError
from alzfuse.core.files import atomic, write_json
from alzfuse.core.locks import folder_lock
from alzfuse.core.process import STARTED
from alzfuse.core.progress import heartbeat
from alzfuse.core.revisions import Versions
from alzfuse.core.settings import read_yaml
from alzfuse.core.version import __version__
from alzfuse.study.folder import StudyFolder
from alzfuse.study.stamps import stage_versions, stamped_stages, stored_stamps
from alzfuse.study.template import stage_file

# Long enough for the stage of a killed run to notice, and end.
LOCK_SECONDS = 5


def run_stage(study: StudyFolder, script: str, words: tuple[str, ...]) -> None:
    """Call `main` of `stages/<script>.py` with the study and these words."""
    stage, keys = _declared(study, [script, *words])
    for folder in (study.data, study.cache.root):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        # Experiments share the cache with each other, and not with `alzfuse prune`.
        with (
            FileLock(study.stage_lock, timeout=LOCK_SECONDS),
            folder_lock(study.cache.root, shared=True),
        ):
            _detach_small_outs(study)
            before = {key: study.param(key) for key in keys}
            versions = _check_stamp(study, stage)
            with heartbeat(stage):
                _load(script).main(study, *words)
    except Timeout:
        raise InputError(
            "another run is at work in this study. Run again once it has ended"
        ) from None
    # DVC reads params after the run, and would credit our output to the new ones.
    if changed := [key for key in keys if before[key] != study.param(key)]:
        raise InputError(f"{', '.join(changed)} changed while this stage ran. Run it again")
    _check_stamp(study, stage)
    _record(study, stage, versions)


def _load(script: str) -> Any:
    spec = spec_from_file_location(f"stages.{script}", stage_file(script))
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _declared(study: StudyFolder, words: list[str]) -> tuple[str, list[str]]:
    """The name of the stage that has this command, and the params that DVC tracks for it."""
    for name, stage in read_yaml(study.root / "dvc.yaml")["stages"].items():
        if str(stage.get("cmd")).endswith(" ".join([" stage", *words])):
            return name, [key for key in stage.get("params", []) if isinstance(key, str)]
    raise InputError(f"no stage of dvc.yaml runs `alzfuse stage {' '.join(words)}`")


def _check_stamp(study: StudyFolder, stage: str) -> Versions:
    """DVC credits the output to the stored stamp, so that must be what runs."""
    if stage not in stamped_stages():
        return {}
    stored, now = stored_stamps(study).get(stage, {}), stage_versions(study, stage)
    if changed := [name for name in sorted({*now, "target"}) if now.get(name) != stored.get(name)]:
        raise InputError(
            f"{', '.join(changed)} changed after the stage `source` ran. Run `dvc repro` again"
        )
    return now


def _detach_small_outs(study: StudyFolder) -> None:
    """Give the tables that people open their own copies, so that no edit reaches DVC's cache."""
    cohort = (study.ingested, study.qc, study.cohort, study.features, study.folds)
    for out in (*cohort, study.predictions, study.diagnostics, study.explained):
        for file in (out, *out.rglob("*")):
            if file.is_file() and file.lstat().st_nlink > 1:
                with atomic(file) as partial:
                    shutil.copy2(file, partial)


def _record(study: StudyFolder, stage: str, versions: Versions) -> None:
    moment = datetime.fromtimestamp(STARTED, UTC)
    params = study.params()
    record = {
        "stage": stage,
        "started": moment.isoformat(timespec="seconds"),
        "seconds": round(time.time() - STARTED, 2),
        "runtime": os.environ.get("ALZFUSE_RUNTIME", "native"),
        "platform": platform.platform(),
        "versions": {"python": platform.python_version(), "alzfuse": __version__, **versions},
        "seeds": {
            "folds": (params.get("folds") or {}).get("seeds"),
            "synthetic": (params.get("synthetic") or {}).get("seed"),
        },
    }
    write_json(study.home / f"data/runs/{moment:%Y%m%dT%H%M%S.%f}-{stage}.json", record)
