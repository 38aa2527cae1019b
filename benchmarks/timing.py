"""How the benchmarks time one piece of work."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    """`gigabytes` is the peak memory of all its processes together, sampled ten times a second."""

    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.1f} CPU s, {self.gigabytes:.2f} GB"


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def run_command(folder: Path, *words: str | Path) -> Cost:
    """Run it as a user with this Python's environment would. Only its errors are shown."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DVC_NO_ANALYTICS": "1"}
    start, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    with ThreadPoolExecutor(1) as thread:
        status = thread.submit(process.wait)
        while not wait([status], timeout=0.1).done:
            with suppress(psutil.Error):  # one of them has just ended
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
    if status.result():
        raise subprocess.CalledProcessError(status.result(), words)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.perf_counter() - start, cpu, peak / 1e9)
