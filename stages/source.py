"""Check all params, then point at the raw data with a fingerprint that names nobody."""

from alzfuse.cli import params, study
from alzfuse.core.cache import MANIFEST, Cache
from alzfuse.core.errors import InputError
from alzfuse.core.files import file_digest, write_json
from alzfuse.core.fingerprint import digest_files, walk_files
from alzfuse.core.keys import content_key
from alzfuse.simulate.download import ensure_download
from alzfuse.simulate.settings import SyntheticSettings
from stages.runner import run_stage


def main() -> None:
    if found := params.problems(programs=False):
        raise InputError("\n".join([f"{study.PARAMS} has these problems:", *found]))
    study.check_raw_is_apart()
    # DVC deletes a stage's outs before it runs, so a pulled clone's cache is refilled here.
    published = (*study.PREPROCESSED.glob(f"*/{MANIFEST}"), *study.MODELS.glob(f"*/*/*/{MANIFEST}"))
    Cache(study.cache_folder()).adopt(manifest.parent for manifest in published)

    synthetic = study.param("synthetic") is not None
    if synthetic:
        settings = study.read_settings(SyntheticSettings, "synthetic")
        ensure_download(study.SYNTHETIC, settings, study.cache_folder())
    root = study.raw_folder()
    names = list(walk_files(root)) if root.is_dir() else []
    if not names:
        if not study.POINTER.exists():
            raise InputError(f"there is no raw data. Link your download: ln -s DOWNLOAD {root}")
        print(f"No raw data in {root}, so {study.POINTER} stays as it is.")
        return
    by_hand = study.exclusions_file()
    digests = digest_files(root, names, study.digest_memory())
    fingerprint = content_key(digests, file_digest(by_hand) if by_hand.exists() else None)
    write_json(
        study.POINTER, {"synthetic": synthetic, "files": len(names), "fingerprint": fingerprint}
    )


if __name__ == "__main__":
    run_stage(main)
