"""Check all params and both caches, then point at the raw data with a nameless fingerprint."""

from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json
from alzfuse.simulate.download import ensure_download
from alzfuse.simulate.settings import SyntheticSettings
from alzfuse.study import layout as study
from alzfuse.study import params
from alzfuse.study.dvc_cache import set_aside_edited_objects
from alzfuse.study.freshness import check_exclusions_without_raw, current_pointer, stored_pointer
from alzfuse.study.strays import refuse_strays
from stages.runner import run_stage


def main() -> None:
    if found := params.problems(programs=False):
        raise InputError("\n".join([f"{study.PARAMS} has these problems:", *found]))
    study.check_raw_is_apart()
    study.exclusions_file()  # one in the wrong folder is named as that, and not as a stray
    for line in set_aside_edited_objects():
        print(line)
    # DVC deletes a stage's outs before it runs, so a pulled clone's cache is refilled here.
    damaged = Cache(study.cache_folder()).adopt(study.published_entries())
    refuse_strays(damaged)
    for entry in damaged:
        print(f"{entry} is damaged, and will be made again.")

    if study.param("synthetic") is not None:
        settings = study.read_settings(SyntheticSettings, "synthetic")
        ensure_download(study.SYNTHETIC, settings, study.cache_folder())
    if pointer := current_pointer():
        write_json(study.POINTER, pointer)
        return
    root = study.raw_folder()
    if stored_pointer().get("synthetic", True):
        raise InputError(f"there is no raw data. Link your download: ln -s DOWNLOAD {root}")
    check_exclusions_without_raw()
    print(f"No raw data in {root}, so {study.POINTER} stays as it is.")


if __name__ == "__main__":
    run_stage(main)
