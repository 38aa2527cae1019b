"""Slow items through the cache, as a program of its own: `python -m plugins.items COUNT SECONDS`.

Tests copy this file into a study's `plugins/`, where it counts as the user's code.
"""

import os
import subprocess
import sys
from pathlib import Path

from alzfuse.core.cache import Cache, Task
from alzfuse.core.errors import InputError
from alzfuse.core.plugins import use_plugins
from alzfuse.core.process import exit_with_parent


def square(folder, number, seconds):
    Path(f"started-{number}-{os.getpid()}").touch()
    subprocess.run(["sleep", seconds], check=True)  # as FSL's programs are run
    (folder / "square.txt").write_text(str(number**2))


def main(count, seconds):
    tasks = [Task(square, number, seconds) for number in range(int(count))]
    exit_with_parent(os.getppid())
    try:
        entries = Cache(Path("data/cache")).map(tasks, "squares")
    except InputError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    print(*((entry / "square.txt").read_text() for entry in entries))


if __name__ == "__main__":
    use_plugins(Path())
    from plugins import items

    items.main(*sys.argv[1:])
