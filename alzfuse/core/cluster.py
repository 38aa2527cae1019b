"""Jobs on Dask workers that share our file system.

Each batch runs in a fresh interpreter started in our own code's folder, so a long-lived worker
never runs another study's code, or an earlier version of this one's.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import cloudpickle

from alzfuse.core.code import CODE_ROOT
from alzfuse.core.errors import InputError
from alzfuse.core.process import WORKER_ENVIRONMENT, exit_with_parent

# Larger batches pay less for start-up; finished items are cached, so a lost batch costs little.
MOST_BATCHES = 128
INPUT_ERROR = 2
NOT_FOUND = 127
KEPT = "Finished items are kept"
UNSHARED = f"every Dask worker needs {CODE_ROOT} and {sys.executable} under those same paths"


def run_on_cluster(jobs: Sequence[Callable[[], Any]], scheduler: str) -> Iterator[int]:
    """Yield the size of each batch as it finishes."""
    from distributed import Client, KilledWorker, as_completed

    # It logs a traceback for each fault that we report ourselves.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"ALZFUSE_SCHEDULER: no Dask scheduler at {scheduler}: {error}") from None
    batches = [jobs[start::MOST_BATCHES] for start in range(min(MOST_BATCHES, len(jobs)))]
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}", file=sys.stderr)
        sizes = {
            client.submit(
                subprocess.run,
                _command(),
                input=cloudpickle.dumps(batch),
                cwd=str(CODE_ROOT),
                capture_output=True,
                pure=False,
            ): len(batch)
            for batch in batches
        }
        try:
            for future in as_completed(sizes, loop=client.loop):
                _check(future.result())
                yield sizes[future]
        except FileNotFoundError:
            raise InputError(UNSHARED) from None
        except KilledWorker:
            raise InputError(
                f"Dask workers keep dying on one item, most often for lack of memory or at their "
                f"time limit. {KEPT}: give the workers more, and run again"
            ) from None
        except (CancelledError, OSError):
            raise InputError(f"the Dask scheduler at {scheduler} is gone. {KEPT}") from None


def _command() -> list[str]:
    ours = {name: value for name, value in os.environ.items() if name.startswith("ALZFUSE_")}
    settings = [f"{name}={value}" for name, value in (ours | WORKER_ENVIRONMENT).items()]
    python = [f"PYTHONPATH={CODE_ROOT}", sys.executable, "-m", __name__]
    return ["env", *settings, *python, str(Path.cwd())]


def _check(batch: "subprocess.CompletedProcess[bytes]") -> None:
    message = batch.stderr.decode(errors="replace").strip()
    if batch.returncode == INPUT_ERROR:
        raise InputError(message)
    if batch.returncode == NOT_FOUND:
        raise InputError(UNSHARED)
    if batch.returncode < 0:
        raise InputError(
            f"a job on the cluster was killed, most often for lack of memory. {KEPT}: "
            "run again, with fewer threads per worker if it recurs"
        )
    if batch.returncode:
        raise RuntimeError(f"a job ended with status {batch.returncode}:\n{message}")


def _run_batch(folder: str) -> None:
    exit_with_parent(os.getppid())
    try:
        os.chdir(folder)
        for job in cloudpickle.loads(sys.stdin.buffer.read()):
            job()
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(INPUT_ERROR)


if __name__ == "__main__":
    _run_batch(*sys.argv[1:])
