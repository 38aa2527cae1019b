import re
import time

import pytest

from alzfuse.core import progress
from alzfuse.core.cache import Cache, Task
from alzfuse.core.epochs import Epochs
from tests.core.work import train_slowly


@pytest.mark.parametrize(
    ("done", "training", "seconds", "expected"),
    [
        (0, [], 30, "0 of 5 done in 30 s"),
        (2, [], 600, "2 of 5 done in 10 min; about 15 min left"),
        (
            0,
            [Epochs(20, 80), Epochs(20, 80)],
            1800,
            "0 of 5 done in 30 min, 2 training (40 of at most 160 epochs); up to 4.5 h left",
        ),
    ],
)
def test_a_line_says_what_is_done_and_the_time_left(done, training, seconds, expected):
    assert progress.progress_line("fits", done, 5, training, seconds) == f"fits: {expected}"


def test_a_log_gets_lines_with_a_workers_epochs_and_the_entry_keeps_none(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.1)
    with progress.heartbeat("train@pet"):
        time.sleep(0.3)
        (entry,) = Cache(tmp_path).map([Task(train_slowly, 5)], "fits")
    log = capfd.readouterr().err
    assert re.match(r"(train@pet: at work for \d+ s\n)+fits: 0 of 1 done", log)
    assert len(set(re.findall(r"1 training \((\d) of at most 10 epochs\); up to", log))) > 1
    assert "\r" not in log and "\x1b" not in log
    assert sorted(file.name for file in entry.iterdir()) == ["entry.json", "weights"]
