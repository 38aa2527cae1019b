"""Moving a study to the installed alzfuse and libraries."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from filelock import FileLock, Timeout

from alzfuse.core.errors import InputError
from alzfuse.core.revisions import ABSENT, LIBRARIES, Versions, describe_changes, library_version
from alzfuse.study.folder import StudyFolder
from alzfuse.study.migrations import layout_1
from alzfuse.study.pin import installed_release, pinned_release, pinned_versions, write_pin
from alzfuse.study.set_aside import SetAside
from alzfuse.study.stamps import current_stamps, locked_stamps, stored_stamps, write_stamps
from alzfuse.study.template import outdated_files, write_template


@dataclass
class Upgrade:
    """`lines` say what `apply` will do. There are none if the study is up to date."""

    study: StudyFolder
    lines: list[str] = field(default_factory=list)
    actions: list[Callable[[], None]] = field(default_factory=list)

    def apply(self) -> None:
        """Carry it out. If it is interrupted, a second upgrade finishes it."""
        self.study.data.mkdir(exist_ok=True)
        try:
            with FileLock(self.study.stage_lock, timeout=0):
                for action in self.actions:
                    action()
        except Timeout:
            raise InputError("a run is at work in this study. Upgrade once it has ended") from None


def plan_upgrade(study: StudyFolder) -> Upgrade:
    """Work out what an upgrade involves, and change nothing."""
    study.params()
    if (study.root / "presets").is_dir() and (study.root / "setup.py").is_file():
        raise InputError("this is a checkout of alzfuse, and holds its own code. Use `git pull`")
    if not os.path.lexists(study.root / ".dvc"):
        raise InputError(f"{study.home} is not a study: it has no .dvc. See `alzfuse init`")
    upgrade, aside = Upgrade(study, list(_pin_changes(study))), SetAside(study)
    if study.holds_old_copy:
        lines, upgrade.actions = layout_1.plan(study, aside)
        upgrade.lines += lines
    else:
        upgrade.lines += _recomputed(study)
        for name, edited in outdated_files(study.root).items():
            upgrade.lines.append(aside.describe(name) if edited else f"{name} is renewed.")
    upgrade.actions += [partial(_renew_files, study, aside), partial(write_pin, study.pin)]
    upgrade.actions += [partial(_restamp, study), partial(layout_1.finish, study, aside)]
    return upgrade


def _pin_changes(study: StudyFolder) -> Iterator[str]:
    pinned, installed = pinned_release(study.pin), installed_release()
    if pinned is None:
        yield f"The study is pinned to {installed}, and to the installed libraries."
    elif pinned != installed:
        yield f"The pin moves from {pinned} to {installed}."
    libraries = {name: library_version(name) for name in LIBRARIES.values()}
    if changes := describe_changes(pinned_versions(study.pin), libraries):
        yield f"Libraries move: {', '.join(changes)}."


def _recomputed(study: StudyFolder) -> Iterator[str]:
    """Say which stages will run again.

    The earlier stamps come from dvc.lock, since a refused `dvc repro` has rewritten stamps.json.
    """
    try:
        stamps = current_stamps(study)
    except InputError as error:
        yield f"What will be recomputed is unknown, since the params have a fault: {error}"
        return
    finished = locked_stamps(study)
    changes = {
        stage: _stamp_changes(finished[stage], now)
        for stage, now in stamps.items()
        if stage in finished
    }
    if not any(changes.values()):
        yield from ["Nothing will be recomputed."] * any(_pin_changes(study))
        return
    yield "These stages will run again, and redo the cached work that uses what is named:"
    yield from (f"- {stage}: {', '.join(each)}" for stage, each in changes.items() if each)
    yield "Later stages follow if those results change."


def _stamp_changes(before: Versions, after: Versions) -> list[str]:
    """A step or library that only one stamp names reruns the stage too."""
    absent = dict.fromkeys(before | after, ABSENT)
    return describe_changes(absent | before, absent | after)


def _renew_files(study: StudyFolder, aside: SetAside) -> None:
    for name, edited in outdated_files(study.root).items():
        if edited:
            aside.move(name)
    write_template(study.root)


def _restamp(study: StudyFolder) -> None:
    """So that `dvc status` shows the same. `alzfuse check` reports params that prevent it."""
    with suppress(InputError):
        if stored_stamps(study) or (study.root / "dvc.lock").exists():
            write_stamps(study)
