"""Check the pin, the params and both caches, stamp the stages, and fingerprint the raw data."""

from alzfuse.core.errors import InputError
from alzfuse.core.files import write_json
from alzfuse.simulate.download import ensure_download
from alzfuse.simulate.settings import SyntheticSettings
from alzfuse.study import params
from alzfuse.study.dvc_cache import set_aside_edited_objects
from alzfuse.study.folder import StudyFolder
from alzfuse.study.freshness import check_exclusions_without_raw, current_pointer, stored_pointer
from alzfuse.study.pin import check_alzfuse, check_libraries
from alzfuse.study.raw import check_raw_is_apart, exclusions_file
from alzfuse.study.stamps import write_stamps
from alzfuse.study.strays import refuse_strays


def main(study: StudyFolder) -> None:
    check_alzfuse(study.pin)
    if found := params.problems(study, programs=False):
        raise InputError("\n".join([f"{study.params_file} has these problems:", *found]))
    # Stamped before a refusal too, so that `dvc status` shows what another library would redo.
    check_libraries(study.pin, write_stamps(study))
    check_raw_is_apart(study)
    exclusions_file(study)  # one in the wrong folder is named as that, and not as a stray
    for line in set_aside_edited_objects(study):
        print(line)
    # DVC deletes a stage's outs before it runs, so a pulled clone's cache is refilled here.
    damaged = study.cache.adopt(study.published_entries())
    refuse_strays(study, damaged)
    for entry in damaged:
        print(f"{entry} is damaged, and will be made again.")

    if study.is_synthetic:
        settings = study.settings(SyntheticSettings, "synthetic")
        ensure_download(study.synthetic, settings, study.cache.root)
    if pointer := current_pointer(study):
        write_json(study.pointer, pointer)
        return
    root = study.raw
    if stored_pointer(study).get("synthetic", True):
        raise InputError(f"there is no raw data. Link your download: ln -s DOWNLOAD {root}")
    check_exclusions_without_raw(study)
    print(f"No raw data in {root}, so {study.pointer} stays as it is.")
