"""From layout 1, in which a study held a copy of the library, to a study with a pin."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from alzfuse.core.files import file_digest, read_json, write_text
from alzfuse.study.folder import StudyFolder
from alzfuse.study.migrations import old_copy
from alzfuse.study.migrations.old_fits import Adoptable, adoptable_fits
from alzfuse.study.migrations.old_outs import join_branches
from alzfuse.study.migrations.old_params import migrated_params
from alzfuse.study.set_aside import SetAside
from alzfuse.study.template import COPIED, ORIGIN

OLD_README, NEW_README = "and its code is in this folder", "and its versions in `requirements.txt`"


def plan(study: StudyFolder, aside: SetAside) -> tuple[list[str], list[Callable[[], None]]]:
    """What to tell the user, and the actions that migrate the study. `finish` comes after all."""
    fits = list(adoptable_fits(study))
    edited = [name for name in old_copy.edited_files(study.root) if not _is_renewed(study, name)]
    lines = [
        *_recomputed(study, fits),
        "The copy of the library is removed; git's history keeps it.",
    ]
    lines += map(aside.describe, edited)
    if any(name.endswith(".py") for name in edited):
        lines.append("A model of your own now goes in plugins/, and params name it by import path.")
    actions: list[Callable[[], None]] = [
        *(partial(study.cache.adopt_as, fit.task, fit.entry) for fit in fits),
        *(partial(aside.move, name) for name in edited if name != old_copy.MARKER),
        partial(old_copy.remove_unedited, study.root),
        partial(join_branches, study),
        partial(_reword_readme, study),
    ]
    params = study.params_file.read_text(encoding="utf-8")
    if (migrated := migrated_params(params)) != params:
        name = study.params_file.name
        lines.append(f"{name} now declares what its names used to imply. {aside.describe(name)}")
        actions += [partial(aside.copy, name), partial(write_text, study.params_file, migrated)]
    return lines, actions


def finish(study: StudyFolder, aside: SetAside) -> None:
    """Remove the mark of layout 1, if it is there."""
    if old_copy.is_as_released(study.root, old_copy.MARKER):
        (study.root / old_copy.MARKER).unlink()
    elif study.holds_old_copy:
        aside.move(old_copy.MARKER)


def _is_renewed(study: StudyFolder, name: str) -> bool:
    """Whether an interrupted upgrade wrote it."""
    file = study.root / name
    return name in COPIED and file.is_file() and file_digest(file) == file_digest(ORIGIN / name)


def _recomputed(study: StudyFolder, fits: list[Adoptable]) -> Iterator[str]:
    scans = study.ingested / "scans.json"
    if scans.exists() and (visits := len(read_json(scans))):
        yield (
            f"All {visits} visits' scans will be preprocessed again: that step has changed, and no "
            "longer stores the face."
        )
    adopted = Counter(fit.name for fit in fits)
    stored = Counter(folder.parent.name for folder in study.models.glob("*/*/repeat*-fold*"))
    if adopted:
        yield f"These fits are kept, and reused if their inputs stay the same: {_list(adopted)}."
    if refitted := stored - adopted:
        yield f"These are redone, as their code, inputs or libraries differ: {_list(refitted)}."
    yield "Every stage will run again."


def _list(fits: Counter[str]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in sorted(fits.items()))


def _reword_readme(study: StudyFolder) -> None:
    file = study.root / "README.md"
    if file.is_file() and not file.is_symlink() and OLD_README.encode() in file.read_bytes():
        file.write_bytes(file.read_bytes().replace(OLD_README.encode(), NEW_README.encode()))
