"""How the benchmarks time one piece of work."""

import time
from collections.abc import Callable


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start
