"""The user's own inputs to a study: the raw data, and the list of people to leave out."""

import os
from pathlib import Path

from alzfuse.core.errors import InputError
from alzfuse.core.lookalikes import is_exclusion_list, resembles_exclusion_list
from alzfuse.study.folder import StudyFolder


def exclusions_file(study: StudyFolder) -> Path:
    """Visits or people that the user leaves out by hand. The file need not exist.

    A list that would go unread is refused, since its people would stay in.
    """
    usual = study.home / "data/exclude.csv"
    near = sorted([*study.home.glob("*"), *usual.parent.glob("*")])
    lists = [file for file in near if file.parent == usual.parent and is_exclusion_list(file)]
    chosen = lists[0] if lists and usual not in lists else usual
    # A download is never edited, so a list in it is in order once the study has its own.
    skipped = {study.cache.root, *[study.download] * bool(lists)}
    folders = [each for each in near if each not in skipped and not each.name.startswith(".")]
    strays = [file for file in near if file != chosen and resembles_exclusion_list(file)]
    strays += [file for each in folders for file in each.glob("[eE]*") if is_exclusion_list(file)]
    if strays := sorted(set(strays) - {chosen}):
        raise InputError(
            f"{', '.join(map(str, strays))} would go unread, and anyone listed there would stay "
            f"in. List people to leave out in {chosen} alone. Move other lists out of the study"
        )
    if chosen.is_symlink() and not chosen.exists():
        raise InputError(f"{chosen} is a link that leads nowhere. Mount or restore its target")
    return chosen


def check_raw_is_apart(study: StudyFolder) -> None:
    """Raw data may neither lie where the pipeline writes, nor hold the study."""
    raw = study.download
    if not os.path.lexists(raw):
        return
    if study.is_synthetic:
        raise InputError(
            f"synthetic: is set, but {raw} exists too. Set synthetic to null to use that data, "
            "or move it away to run the demo"
        )
    real = raw.resolve()
    data = raw.parent.resolve()  # it may be a link to a larger disk
    ours = (study.home, data)
    inside = any(map(real.is_relative_to, ours)) and not real.is_relative_to(data / raw.name)
    if inside or any(folder.is_relative_to(real) for folder in ours):
        raise InputError(
            f"{raw} leads to {real}, which overlaps the study. DVC deletes what it rebuilds, "
            "so keep the download outside the study, or in data/raw itself"
        )
