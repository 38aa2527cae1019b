"""Jobs on Dask workers that share our file system.

Each batch runs in a fresh interpreter with our own import paths, so a long-lived worker
never runs another study's code, or an earlier version of this one's.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import cloudpickle

from alzfuse.core.errors import InputError
from alzfuse.core.files import CODE_ROOT
from alzfuse.core.memory import Job, completes
from alzfuse.core.process import WORKER_ENVIRONMENT, exit_with_parent

# Larger batches pay less for start-up; finished items are cached, so a lost batch costs little.
MAX_BATCHES = 128
INPUT_ERROR = 2
NO_MEMORY = 3
NOT_FOUND = 127
UNSHARED = f"every Dask worker needs {CODE_ROOT} and {sys.executable} under those same paths"


def run_on_cluster(jobs: Sequence[Job], scheduler: str) -> Iterator[tuple[Job, bool]]:
    """Yield each job, and whether it completed."""
    from distributed import Client, as_completed

    # It logs a traceback for each fault that we report ourselves.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"ALZFUSE_SCHEDULER: no Dask scheduler at {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}", file=sys.stderr)
        running = as_completed(loop=client.loop)
        held = {}

        def submit(batch: Sequence[Job]) -> None:
            future = client.submit(
                subprocess.run,
                _command(),
                input=cloudpickle.dumps(batch),
                cwd=str(CODE_ROOT),
                capture_output=True,
                pure=False,
            )
            held[future] = batch
            running.add(future)

        try:
            for start in range(min(MAX_BATCHES, len(jobs))):
                submit(jobs[start::MAX_BATCHES])
            for future in running:
                batch, completed = held.pop(future), _completed(future)
                if completed or len(batch) == 1:
                    yield from ((job, completed) for job in batch)
                else:  # one by one, to tell the job at fault from the rest
                    for job in batch:
                        submit([job])
        except FileNotFoundError:
            raise InputError(UNSHARED) from None
        except (CancelledError, OSError):
            raise InputError(
                f"the Dask scheduler at {scheduler} is gone. Finished items are kept"
            ) from None


def _command() -> list[str]:
    ours = {name: value for name, value in os.environ.items() if name.startswith("ALZFUSE_")}
    settings = [f"{name}={value}" for name, value in (ours | WORKER_ENVIRONMENT).items()]
    paths = os.pathsep.join([*map(os.path.abspath, sys.path), str(CODE_ROOT)])
    python = [f"PYTHONPATH={paths}", sys.executable, "-P", "-m", __name__]
    return ["env", *settings, *python, str(Path.cwd())]


def _completed(future: Any) -> bool:
    """False if the batch lacked memory or was killed. Any other failure is raised."""
    from distributed import KilledWorker

    try:
        batch = future.result()
    except KilledWorker:
        return False
    message = batch.stderr.decode(errors="replace").strip()
    if batch.returncode == INPUT_ERROR:
        raise InputError(message)
    if batch.returncode == NOT_FOUND:
        raise InputError(UNSHARED)
    if batch.returncode > 0 and batch.returncode != NO_MEMORY:
        raise RuntimeError(f"a job ended with status {batch.returncode}:\n{message}")
    return not batch.returncode


def _run_batch(folder: str) -> None:
    exit_with_parent(os.getppid())
    try:
        os.chdir(folder)
        if not all(map(completes, cloudpickle.loads(sys.stdin.buffer.read()))):
            sys.exit(NO_MEMORY)
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(INPUT_ERROR)


if __name__ == "__main__":
    _run_batch(*sys.argv[1:])
