"""Starting runs that a test then disturbs, and finding what they leave behind."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

from alzfuse.core.files import read_json
from tests.studies import environment


@contextmanager
def started(folder, *words, **more):
    """A command in a process group of its own, as a shell starts it."""
    process = subprocess.Popen(
        [str(word) for word in words],
        cwd=folder,
        env=environment(**more),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A test run in the background would otherwise hand down its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()


def output_of(process, seconds=120):
    output = process.communicate(timeout=seconds)[0]
    assert "Traceback" not in output, output
    return output


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def descendants(process):
    """Living processes of the group that `started` made, orphans too."""
    found = []
    for each in psutil.process_iter():
        with suppress(psutil.Error, ProcessLookupError):
            if os.getsid(each.pid) == process.pid and each.status() != psutil.STATUS_ZOMBIE:
                found.append(each)
    return found


def running(process, text):
    """The ids of those descendants whose command line holds `text`."""
    found = []
    for each in descendants(process):
        with suppress(psutil.Error):
            found += [each.pid] * (text in " ".join(each.cmdline()))
    return found


def ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)


@contextmanager
def dask_cluster(folder):
    """A scheduler and two workers on loopback, started by Dask's own commands."""
    folder.mkdir()
    file = folder / "scheduler.json"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with started(
        folder, "dask", "scheduler", *local, "--port", 0, "--scheduler-file", file
    ) as head:
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = read_json(file)["address"]
        worker = ("dask", "worker", address, *local, "--nthreads", 1, "--no-nanny")
        with started(folder, *worker) as first, started(folder, *worker) as second:
            for each in (first, second):
                assert any("Registered to" in line for line in each.stdout)
            yield address, head, [first, second]
