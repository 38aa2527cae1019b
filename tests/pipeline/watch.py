"""`python watch.py SCRIPT WORDS...` runs a stage's `main`, and prints what it read."""

import json
import sys
from importlib import import_module
from pathlib import Path

from alzfuse.study.folder import StudyFolder

keys, files = set(), set()


class Watched(dict):
    """Params that note each top-level key that is taken from them."""

    def __getitem__(self, key):
        keys.add(key)
        return super().__getitem__(key)

    def get(self, key, default=None):
        return self[key] if key in self else default  # noqa: SIM401


class WatchedStudy(StudyFolder):
    def params(self):
        return Watched(super().params())


def note_reading(event, arguments):
    if event == "open" and isinstance(arguments[0], str | Path) and "r" in (arguments[1] or ""):
        file = Path(arguments[0]).absolute()
        if file.is_relative_to(Path.cwd()) and file.is_file():
            files.add(str(file.relative_to(Path.cwd())))


if __name__ == "__main__":
    main = import_module(f"stages.{sys.argv[1]}").main
    sys.addaudithook(note_reading)
    main(WatchedStudy(), *sys.argv[2:])
    print(json.dumps({"params": sorted(keys), "files": sorted(files)}))
