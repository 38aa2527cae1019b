"""Progress as a bar in a terminal, and as a line every half minute in a log file."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from alzfuse.core.epochs import Epochs

LOG_SECONDS = 30.0
TERMINAL_SECONDS = 2.0
EpochCounts = Callable[[], Sequence[Epochs]]

_tickers: list[threading.Event] = []


@contextmanager
def _ticking(seconds: float, tick: Callable[[float], object]) -> Iterator[None]:
    """Call `tick` at this interval with the seconds so far. If nested, only the innermost ticks."""
    stop, start = threading.Event(), time.monotonic()

    def run() -> None:
        while not stop.wait(seconds):
            if _tickers[-1:] == [stop]:
                tick(time.monotonic() - start)

    _tickers.append(stop)
    threading.Thread(target=run, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        _tickers.remove(stop)


def log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@contextmanager
def heartbeat(what: str) -> Iterator[None]:
    """Log now and then that work of unknown length is still running."""
    with _ticking(LOG_SECONDS, lambda seconds: log(f"{what}: at work for {duration(seconds)}")):
        yield


@contextmanager
def progress(what: str, total: int, training: EpochCounts) -> Iterator[Callable[[], None]]:
    """Yield a function to call for each finished item. `training` gives running fits' epochs."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(what, total=total)

    def tick(seconds: float) -> None:
        if console.is_terminal:
            bar.update(task, description=what + _epochs(training()))
        else:
            log(progress_line(what, int(bar.tasks[0].completed), total, training(), seconds))

    with bar, _ticking(TERMINAL_SECONDS if console.is_terminal else LOG_SECONDS, tick):
        yield lambda: bar.advance(task)


def progress_line(
    what: str, done: int, total: int, training: Sequence[Epochs], seconds: float
) -> str:
    line = f"{what}: {done} of {total} done in {duration(seconds)}{_epochs(training)}"
    share = (done + sum(each.done / each.most for each in training)) / total
    if not 0 < share < 1:
        return line
    # Until a fit has ended, the estimate assumes that none stops early.
    return f"{line}; {'about' if done else 'up to'} {duration(seconds / share - seconds)} left"


def _epochs(training: Sequence[Epochs]) -> str:
    done, most = sum(each.done for each in training), sum(each.most for each in training)
    return f", {len(training)} training ({done} of at most {most} epochs)" if training else ""


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
