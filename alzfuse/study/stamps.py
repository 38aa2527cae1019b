"""A stamp per stage: the revisions, library versions and plugin digests behind its results.

Each stage depends on its own stamp, as it does on a param. So DVC reruns it when one of those
changes, and not for any other change to the library.
"""

import json
import re

from alzfuse.core.files import read_json, write_json
from alzfuse.core.keys import content_key
from alzfuse.core.revisions import Versions, step_versions, steps
from alzfuse.core.settings import read_yaml
from alzfuse.study.folder import BASELINES, BENCHMARK, BRANCHES, StudyFolder
from alzfuse.study.models import models_of

Stamps = dict[str, Versions]
STAGE = "stage."  # how the names of stages start among the steps
TRAINING_STAGES = {"train": BRANCHES, BASELINES: BASELINES, BENCHMARK: BENCHMARK}
DIGEST = re.compile(r"[0-9a-f]{12}")


def stage_versions(study: StudyFolder, stage: str) -> Versions:
    """What the stage's stamp should hold now."""
    if stage not in TRAINING_STAGES:
        return step_versions([STAGE + stage]) | _target_digest(study, stage)
    found = step_versions([f"{STAGE}train"])
    for model in models_of(study, TRAINING_STAGES[stage]).values():
        found |= model.versions()
    return dict(sorted(found.items()))


def _target_digest(study: StudyFolder, stage: str) -> Versions:
    """DVC cannot track a param that may be left out, so the target is tracked here.

    Of it, `ingest` needs only the column, so that most questions need no raw data.
    """
    keys = {"ingest": {"column"}, "features": None}
    if stage not in keys:
        return {}
    asked = study.target.model_dump(mode="json", include=keys[stage], exclude_defaults=True)
    return {"target": content_key(json.dumps(asked, sort_keys=True))[:12]} if asked else {}


def stamped_stages() -> list[str]:
    """Every stage but `source`, which always runs."""
    own = [name.removeprefix(STAGE) for name in steps() if name.startswith(STAGE)]
    return list(dict.fromkeys([*own, *TRAINING_STAGES]))


def current_stamps(study: StudyFolder) -> Stamps:
    """What every stage's stamp should hold now."""
    return {stage: stage_versions(study, stage) for stage in stamped_stages()}


def write_stamps(study: StudyFolder) -> Stamps:
    """Stamp every stage. A stamp is one line of text, which is one column of `dvc exp show`."""
    stamps = current_stamps(study)
    lines = {stage: ", ".join(map(" ".join, each.items())) for stage, each in stamps.items()}
    write_json(study.stamps, lines)
    return stamps


def stored_stamps(study: StudyFolder) -> Stamps:
    """The stamps as `source` or an upgrade last wrote them."""
    try:
        lines = read_json(study.stamps)
    except (FileNotFoundError, ValueError):  # such as after a merge conflict
        return {}
    return _parsed(lines)


def locked_stamps(study: StudyFolder) -> Stamps:
    """The stamps under which each stage last finished."""
    lock, name = study.root / "dvc.lock", study.stamps.relative_to(study.root).as_posix()
    stages = read_yaml(lock).get("stages", {}).values() if lock.exists() else ()
    return _parsed(
        {k: v for each in stages for k, v in each.get("params", {}).get(name, {}).items()}
    )


def _parsed(lines: dict[str, str]) -> Stamps:
    return {stage: dict(re.findall(r"([^\s,]+) ([^\s,]+)", line)) for stage, line in lines.items()}


def edited_since(study: StudyFolder) -> list[str]:
    """The user's code, and the target, if they are not as stamped. DVC cannot see that."""
    stored = stored_stamps(study)
    edited = {
        name
        for stage in TRAINING_STAGES
        for name, now in stage_versions(study, stage).items()
        if DIGEST.fullmatch(now) and stored.get(stage, {}).get(name) != now
    }
    if stored.get("features", {}).get("target") != _target_digest(study, "features").get("target"):
        edited.add("target")
    return sorted(edited)
