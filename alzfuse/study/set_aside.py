"""Where an upgrade keeps the user's files that it has to replace."""

import shutil
from itertools import count
from pathlib import Path

from alzfuse.study.folder import StudyFolder


class SetAside:
    """A new folder under `data/`, since a file that git ignored must stay out of git."""

    def __init__(self, study: StudyFolder) -> None:
        self.root = study.root
        folders = (Path(f"data/set-aside/{number}") for number in count(1))
        self.folder = next(each for each in folders if not (study.root / each).exists())

    def describe(self, name: str) -> str:
        """The line that tells the user where a file goes."""
        return f"Your {name} is set aside as {self.folder / name}."

    def move(self, name: str) -> None:
        """Move a file, a link or a folder there, given its path in the study."""
        shutil.move(self.root / name, self._target(name))

    def copy(self, name: str) -> None:
        """Keep a copy of a file that is about to be rewritten."""
        shutil.copyfile(self.root / name, self._target(name))

    def _target(self, name: str) -> Path:
        (target := self.root / self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return target
