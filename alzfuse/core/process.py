"""What every working process sets up: one thread, a quick start, and no life after its parent."""

import atexit
import gc
import os
import threading
import time
from contextlib import suppress

import psutil

# A stage imports this module before any other of ours.
STARTED = time.time()

THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
)
ONE_THREAD = dict.fromkeys(THREAD_COUNTS, "1")
# glibc hands every large array back to the system, and pays a page fault per 4 kB to get it again.
KEEP_MEMORY = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**29))
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # a fault per 2 MB of new memory
WORKER_ENVIRONMENT = ONE_THREAD | KEEP_MEMORY | HUGE_PAGES


def start_and_exit_quickly() -> None:
    """Spare most full garbage collections while libraries load, and those at exit: two seconds."""
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 100)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large, it reuses smaller ones, as under `KEEP_MEMORY`.
    bytes(2**24)


def exit_with_parent(parent: int) -> None:
    """End this process and its children once `parent` is gone, even if that was by `kill -9`."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.terminate()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
