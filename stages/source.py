"""Check all params, then point at the raw data with a fingerprint that names nobody."""

import json
from typing import Any

from alzfuse.cli import params, study
from alzfuse.core.cache import Cache
from alzfuse.core.entry import MANIFEST
from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, read_json, write_json
from alzfuse.core.fingerprint import digest_files, walk_files
from alzfuse.core.keys import content_key
from alzfuse.simulate.download import ensure_download
from alzfuse.simulate.settings import SyntheticSettings
from stages.runner import run_stage


def main() -> None:
    if found := params.problems(programs=False):
        raise InputError("\n".join([f"{study.PARAMS} has these problems:", *found]))
    study.check_raw_is_apart()
    _reconcile_cache()

    synthetic = study.param("synthetic") is not None
    if synthetic:
        settings = study.read_settings(SyntheticSettings, "synthetic")
        ensure_download(study.SYNTHETIC, settings, study.cache_folder())
    root, earlier = study.raw_folder(), _earlier_pointer()
    names = list(walk_files(root)) if root.is_dir() else []
    if not names:
        if not earlier or earlier["synthetic"]:
            raise InputError(f"there is no raw data. Link your download: ln -s DOWNLOAD {root}")
        print(f"No raw data in {root}, so {study.POINTER} stays as it is.")
        return
    by_hand = study.exclusions_file()
    if earlier.get("exclusions") and not by_hand.exists():
        # That file is not in git, so a clone would quietly take those people back in.
        raise InputError(
            f"this study left people out through {by_hand}, which is missing. Copy it from the "
            "original study, or, to leave nobody out, make it a file with the one line `subject`"
        )
    digests = digest_files(root, names, study.digest_memory())
    fingerprint = content_key(
        json.dumps(digests), file_digest(by_hand) if by_hand.exists() else None
    )
    pointer = {"synthetic": synthetic, "files": len(names), "fingerprint": fingerprint}
    write_json(study.POINTER, pointer | ({"exclusions": True} if by_hand.exists() else {}))


def _reconcile_cache() -> None:
    """DVC deletes a stage's outs before it runs, so a pulled clone's cache is refilled here."""
    entries = {study.PREPROCESSED: "*", study.REGIONS: "*", study.MODELS: "*/*/*"}
    published = [
        file.parent for out, each in entries.items() for file in out.glob(f"{each}/{MANIFEST}")
    ]
    for entry in Cache(study.cache_folder()).adopt(published):
        print(f"{entry} is damaged, and will be made again.")


def _earlier_pointer() -> dict[str, Any]:
    try:
        return read_json(study.POINTER)
    except (FileNotFoundError, ValueError):  # such as after a merge conflict
        return {}


if __name__ == "__main__":
    run_stage(main)
