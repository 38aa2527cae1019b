import os
import shutil
import signal
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alzfuse.core import fingerprint
from alzfuse.core.cache import Cache, Task
from alzfuse.core.entry import MANIFEST, publish
from alzfuse.core.errors import InputError
from alzfuse.core.keys import Stored, content_key
from alzfuse.core.one_thread import on_one_thread
from alzfuse.core.pool import run_all
from tests.core import work


def squares(cache, numbers):
    folders = cache.map([Task(work.square, number) for number in numbers], "squares")
    return [int((folder / "square").read_text()) for folder in folders]


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def settled(monkeypatch):
    """Files count as known by their times at once."""
    monkeypatch.setattr(fingerprint, "SETTLED_SECONDS", 0)


def test_only_new_items_are_computed_and_order_is_kept(cache, capsys):
    assert squares(cache, [3, 1, 3]) == [9, 1, 9]
    assert squares(cache, [2, 1, 3]) == [4, 1, 9]
    assert capsys.readouterr().out.splitlines() == [
        "squares: 2 computed, 0 reused",
        "squares: 1 computed, 2 reused",
    ]


def test_a_failed_item_leaves_nothing_and_finished_ones_stay(cache, monkeypatch):
    monkeypatch.setenv("ALZFUSE_WORKERS", "1")
    with pytest.raises(InputError, match="-1 is negative"):
        squares(cache, [5, -1])
    assert not cache.lacks([Task(work.square, 5)])
    assert not list(cache.root.rglob("half"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: (entry / "square").write_text("17"),
        lambda entry: (entry / "square").unlink(),
        lambda entry: (entry / "stray").touch(),
        lambda entry: (entry / MANIFEST).write_bytes(b"\xff{"),
        lambda entry: (entry / MANIFEST).write_text("[]"),
        lambda entry: (entry / MANIFEST).unlink(),
    ],
)
def test_a_damaged_entry_is_computed_again(cache, damage, settled):
    task = Task(work.square, 4)
    os.utime(cache.run(task) / "square", (1, 1))
    assert not cache.lacks([task])
    damage(cache.run(task))
    assert cache.lacks([task]) == [task]
    assert (cache.run(task) / "square").read_text() == "16"


def test_published_entries_refill_an_empty_cache_unless_they_were_edited(cache, tmp_path):
    for number in (2, 3):
        publish(cache.run(Task(work.square, number)), tmp_path / f"out/{number}")
    shutil.rmtree(cache.root)
    (tmp_path / "out/3/square").write_text("10")
    assert cache.adopt(list((tmp_path / "out").iterdir())) == [tmp_path / "out/3"]
    tasks = [Task(work.square, number) for number in (2, 3)]
    assert cache.lacks(tasks) == tasks[1:]


def test_an_entry_is_not_read_again_to_be_reused_or_after_it_is_published(cache, tmp_path, settled):
    tasks = [Task(work.ballast, 2**24)]
    (entry,) = cache.map(tasks, "ballast")
    before = psutil.Process().io_counters().read_chars
    publish(entry, tmp_path / "out")
    assert cache.adopt([tmp_path / "out"]) == []
    assert cache.map(tasks, "ballast") == [entry]
    assert psutil.Process().io_counters().read_chars - before < 2**22


def test_workers_have_one_thread_whatever_ours_are(cache, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    (folder,) = cache.map([Task(work.threads, 0)], "threads")
    assert (folder / "threads").read_text() == "1"


def test_a_smaller_batch_runs_on_the_workers_that_are_warm(cache, monkeypatch):
    monkeypatch.setenv("ALZFUSE_WORKERS", "2")
    squares(cache, [1, 2])
    warm = [child.pid for child in psutil.Process().children()]
    (folder,) = cache.map([Task(work.process_id, 0)], "ids")
    assert int((folder / "id").read_text()) in warm


def test_one_call_gets_one_thread_whatever_ours_are(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert on_one_thread(partial(os.getenv, "OMP_NUM_THREADS")) == "1"


def test_calls_share_a_worker_until_the_folder_or_the_environment_changes(monkeypatch, tmp_path):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert on_one_thread(os.getpid) == on_one_thread(os.getpid) != os.getpid()
    monkeypatch.chdir(tmp_path)
    assert on_one_thread(Path.cwd) == tmp_path
    monkeypatch.setenv("FSLDIR", "elsewhere")
    assert on_one_thread(partial(os.getenv, "FSLDIR")) == "elsewhere"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_worker_that_ended_between_calls_is_replaced(how, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    first = on_one_thread(os.getpid)
    time.sleep(0.5)  # until it waits for work
    os.kill(first, how)  # Ctrl-C at the prompt reaches the worker too
    assert on_one_thread(partial(abs, -1)) == 1


def test_a_killed_worker_is_explained(cache):
    with pytest.raises(InputError, match="ran out of memory or were killed"):
        cache.map([Task(work.die, 0)], "doomed")
    assert squares(cache, [6]) == [36]


@pytest.mark.parametrize("given", ["0", "two", "-1", "1.5"])
def test_a_bad_worker_count_is_named(cache, monkeypatch, given):
    monkeypatch.setenv("ALZFUSE_WORKERS", given)
    with pytest.raises(InputError, match="ALZFUSE_WORKERS"):
        squares(cache, [7])


def test_a_key_follows_content_and_not_place():
    assert content_key(Stored(Path("a"), "1")) == content_key(Stored(Path("b"), "1"))
    assert content_key(Stored(Path("a"), "1")) != content_key(Stored(Path("a"), "2"))
    with pytest.raises(TypeError, match="cannot be part of a cache key"):
        content_key(Path("a"))


def test_a_tables_key_sees_values_names_and_order():
    table = pd.DataFrame({"a": [1.0, np.nan], "b": [3.0, 4]}, ["x", "y"])
    others = [
        table.fillna(0),
        table.rename(columns={"a": "c"}),
        table[::-1],
        table.rename({"x": "z"}),
    ]
    assert content_key(table) == content_key(table.copy())
    assert len({content_key(each) for each in (table, *others)}) == 5


nested = st.recursive(
    st.integers(0, 2) | st.text("a1:", max_size=2), lambda inner: st.lists(inner, max_size=3)
)


@given(nested, nested)
def test_different_values_have_different_keys(first, second):
    assert (content_key(first) == content_key(second)) == (first == second)


def test_a_list_is_not_its_length_and_its_items():
    assert content_key([[], 1]) != content_key([0, 1])


def test_a_failure_among_many_waiting_jobs_prints_no_other_traceback(monkeypatch):
    monkeypatch.setenv("ALZFUSE_WORKERS", "2")
    monkeypatch.setattr(threading, "excepthook", (crashes := []).append)
    for _ in range(3):
        with pytest.raises(ValueError, match="not a number"):
            run_all([*[int] * 200, partial(int, "not a number"), *[int] * 3000], "jobs")
    assert not crashes
