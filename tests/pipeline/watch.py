"""`python watch.py MODULE WORDS...` runs a stage's `main`, and prints what it read."""

import json
import sys
from importlib import import_module
from pathlib import Path

from alzfuse.study import layout as study

keys, files = set(), set()


class Watched(dict):
    """Params that note each top-level key that is taken from them."""

    def __getitem__(self, key):
        keys.add(key)
        return super().__getitem__(key)

    def get(self, key, default=None):
        return self[key] if key in self else default  # noqa: SIM401


def watched_param(key, param=study.param):
    before = set(keys)
    value = param(key)
    keys.intersection_update(before)
    keys.add(key)
    return value


def note_reading(event, arguments):
    if event == "open" and isinstance(arguments[0], str | Path) and "r" in (arguments[1] or ""):
        file = Path(arguments[0]).absolute()
        if file.is_relative_to(Path.cwd()) and file.is_file():
            files.add(str(file.relative_to(Path.cwd())))


if __name__ == "__main__":
    all_params = study.all_params
    study.all_params = lambda: Watched(all_params())
    study.param = watched_param
    main = import_module(sys.argv[1]).main
    sys.addaudithook(note_reading)
    main(*sys.argv[2:])
    print(json.dumps({"params": sorted(keys), "files": sorted(files)}))
