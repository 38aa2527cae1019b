"""Jobs on Dask workers that share our file system.

Each batch runs in a fresh interpreter started in our own code's folder, so a long-lived worker
never runs another study's code, or an earlier version of this one's.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cloudpickle

from alzfuse.core.code import CODE_ROOT
from alzfuse.core.errors import InputError
from alzfuse.core.process import WORKER_ENVIRONMENT, exit_with_parent

# Larger batches pay less for start-up; finished items are cached, so a lost batch costs little.
MOST_BATCHES = 128
INPUT_ERROR = 2


def run_on_cluster(jobs: Sequence[Callable[[], Any]], scheduler: str) -> Iterator[int]:
    """Yield the size of each batch as it finishes."""
    from distributed import Client, as_completed

    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"ALZFUSE_SCHEDULER: no Dask scheduler at {scheduler}: {error}") from None
    ours = {name: value for name, value in os.environ.items() if name.startswith("ALZFUSE_")}
    settings = [f"{name}={value}" for name, value in (ours | WORKER_ENVIRONMENT).items()]
    command = ["env", *settings, sys.executable, "-m", __name__]
    batches = [jobs[start::MOST_BATCHES] for start in range(min(MOST_BATCHES, len(jobs)))]
    with client:
        sizes = {
            client.submit(
                subprocess.run,
                command,
                input=cloudpickle.dumps(batch),
                cwd=str(CODE_ROOT),
                capture_output=True,
                pure=False,
            ): len(batch)
            for batch in batches
        }
        for future, process in as_completed(sizes, with_results=True, loop=client.loop):
            message = process.stderr.decode(errors="replace").strip()
            if process.returncode == INPUT_ERROR:
                raise InputError(message)
            if process.returncode:
                raise RuntimeError(f"a job ended with status {process.returncode}:\n{message}")
            yield sizes[future]


def _run_batch() -> None:
    exit_with_parent(os.getppid())
    try:
        for job in cloudpickle.loads(sys.stdin.buffer.read()):
            job()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(INPUT_ERROR)


if __name__ == "__main__":
    _run_batch()
