"""Whether a study's results are those of its raw data, exclusions, params and plugins."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.exclusions import count_exclusions, read_exclusions
from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, read_json
from alzfuse.core.fingerprint import digest_files, walk_files
from alzfuse.core.keys import content_key
from alzfuse.study.folder import StudyFolder
from alzfuse.study.raw import exclusions_file
from alzfuse.study.stamps import edited_since
from alzfuse.tables.findings import Findings


def stored_pointer(study: StudyFolder) -> dict[str, Any]:
    """What `data/source.json` holds."""
    try:
        return read_json(study.pointer)
    except (FileNotFoundError, ValueError):  # such as after a merge conflict
        return {}


def current_pointer(study: StudyFolder) -> dict[str, Any] | None:
    """What `data/source.json` should hold, or None if the raw data is not here.

    It is in git. A digest of the exclusions alone would let anyone guess whom they name.
    """
    root, by_hand = study.raw, exclusions_file(study)
    names = list(walk_files(root)) if root.is_dir() else []
    if not (digests := digest_files(root, names, study.digest_memory, missing_ok=True)):
        return None
    if stored_pointer(study).get("exclusions") and not by_hand.exists():
        # That file is not in git, so a clone would quietly take those people back in.
        raise InputError(
            f"this study left people out through {by_hand}, which is missing. Copy it from the "
            "original study, or, to leave nobody out, make it a file with the one line `subject`"
        )
    fingerprint = content_key(
        json.dumps(digests), file_digest(by_hand) if by_hand.exists() else None
    )
    synthetic = study.is_synthetic
    pointer = {"synthetic": synthetic, "files": len(digests), "fingerprint": fingerprint}
    return pointer | ({"exclusions": count_exclusions(by_hand)} if by_hand.exists() else {})


def check_exclusions_without_raw(study: StudyFolder) -> None:
    """Refuse exclusions that were never applied: only `ingest` can, with the raw data."""
    by_hand = exclusions_file(study)
    if by_hand.exists() and (why := _unapplied(study, by_hand)):
        raise InputError(
            f"{by_hand} {why}, and there is no raw data in {study.raw} to apply it to. "
            "Mount or link the download and run `dvc repro`, or `dvc pull` results made with it"
        )


def _unapplied(study: StudyFolder, by_hand: Path) -> str | None:
    rows = count_exclusions(by_hand)
    stored = [each for each in (study.ingested, study.cohort) if each.is_dir()]
    if any(_names_someone(by_hand, each) for each in stored):
        return "names someone who is still in the results"
    # A mistyped id names nobody.
    if rows != stored_pointer(study).get("exclusions", 0):
        return "has changed since the last run"
    return "cannot be compared with the cohort" if rows and not stored else None


def _names_someone(by_hand: Path, cohort: Path) -> bool:
    return any(read_exclusions(by_hand, Cohort.load(cohort).visits, Findings()))


def refuse_withdrawn(study: StudyFolder) -> None:
    """Refuse to fit on a cohort that still holds someone whom the user has since left out."""
    if (by_hand := exclusions_file(study)).exists() and _names_someone(by_hand, study.cohort):
        raise InputError(f"{by_hand} names someone who is still in the results. Run `dvc repro`")


def refuse_stale(study: StudyFolder, *stages: str) -> None:
    """Raise unless these stages, or all, are up to date with all that comes before them."""
    words = [sys.executable, "-m", "dvc", "status", "--json", *["--with-deps"] * bool(stages)]
    options: dict[str, Any] = {"env": os.environ | {"DVC_NO_ANALYTICS": "1"}, "cwd": study.root}
    run = subprocess.run([*words, *stages], capture_output=True, text=True, **options)
    if run.returncode:
        raise InputError(f"DVC cannot tell whether this study is up to date: {run.stderr.strip()}")
    # `source` always runs, and DVC does not see what it reads. A `.dvc` file is no stage of ours.
    changed = json.loads(run.stdout)
    if stale := [name for name in changed if name != "source" and not name.endswith(".dvc")]:
        raise InputError(
            f"these stages are out of date: {', '.join(stale)}. Run `dvc repro` or `dvc pull` first"
        )
    if edited := edited_since(study):
        raise InputError(
            f"{', '.join(edited)} has changed since the last run. Run `dvc repro` first"
        )
    if (pointer := current_pointer(study)) is None:
        check_exclusions_without_raw(study)
    elif pointer != stored_pointer(study):
        what = f"{exclusions_file(study)} or " * ("exclusions" in pointer)
        raise InputError(
            f"{what}the raw data has changed since the last run. Run `dvc repro` first"
        )
