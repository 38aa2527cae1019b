"""Local and Dask workers, disturbed in the middle of an item."""

import os
import signal
import time

import psutil
import pytest

from tests.pipeline.processes import (
    ctrl_c,
    dask_cluster,
    descendants,
    output_of,
    running,
    started,
    wait_until,
)
from tests.pipeline.tables import computed, finished_items, forget, results
from tests.studies import copy_study, run

ITEMS = ("python", "-m", "plugins.items")


def starts(items):
    """The process of each item that has begun."""
    return [int(file.name.split("-")[2]) for file in items.glob("started-*")]


@pytest.mark.parametrize("disturb", [ctrl_c, lambda process: process.kill()], ids=["int", "kill"])
def test_workers_and_their_programs_end_with_the_run(items, disturb):
    with started(items, *ITEMS, 2, 600, ALZFUSE_WORKERS="2") as process:
        wait_until(lambda: len(running(process, "sleep 600")) == 2)
        disturb(process)
        wait_until(lambda: not descendants(process), seconds=20)
        output_of(process)
    assert not finished_items(items)


def test_ctrl_c_while_workers_start_prints_no_traceback(items):
    with started(items, *ITEMS, 2, 600, ALZFUSE_WORKERS="2") as process:
        wait_until(lambda: running(process, "LokyProcess"))
        time.sleep(0.1)  # into its imports
        ctrl_c(process)
        output_of(process)
        assert process.returncode == 130


def test_a_killed_workers_item_is_tried_again(items):
    with started(items, *ITEMS, 3, 1, ALZFUSE_WORKERS="1") as process:
        wait_until(lambda: len(starts(items)) == 2)
        os.kill(starts(items)[0], signal.SIGKILL)
        assert "3 computed, 0 reused\n0 1 4" in output_of(process)
    assert len(starts(items)) == 4


def test_two_runs_on_one_cache_compute_each_item_once(items):
    with started(items, *ITEMS, 3, 1) as first, started(items, *ITEMS, 3, 1) as second:
        assert "0 1 4" in output_of(first) and "0 1 4" in output_of(second)
    assert len(starts(items)) == 3


def test_an_item_is_not_kept_if_its_code_was_edited_meanwhile(items):
    with started(items, *ITEMS, 1, 1) as process:
        wait_until(lambda: starts(items))
        with (items / "plugins/items.py").open("a") as code:
            code.write("# edited\n")
        assert "plugins.items changed during this run" in output_of(process)
    assert not finished_items(items)


@pytest.mark.slow
def test_dask_outlives_a_worker_and_names_what_else_goes_wrong(items, tmp_path):
    with dask_cluster(tmp_path / "dask") as (address, scheduler, workers):
        with started(items, *ITEMS, 4, 1, ALZFUSE_SCHEDULER=address) as process:
            wait_until(lambda: len(psutil.Process(workers[0].pid).children(recursive=True)) > 1)
            workers[0].kill()
            assert "4 computed, 0 reused\n0 1 4 9" in output_of(process)
        assert not descendants(workers[0])
        assert len(starts(items)) == 5

        with started(items, *ITEMS, 1, 3, ALZFUSE_SCHEDULER=address) as process:
            wait_until(lambda: len(starts(items)) == 6)
            psutil.Process(workers[1].pid).children()[0].kill()
            assert "1 computed, 0 reused" in output_of(process)

        with started(items, *ITEMS, 1, 600, ALZFUSE_SCHEDULER=address) as process:
            wait_until(lambda: len(starts(items)) == 8)
            scheduler.terminate()
            assert f"the Dask scheduler at {address} is gone" in output_of(process)


@pytest.mark.slow
def test_dask_gives_the_local_results_when_a_worker_is_killed(finished, fresh, tmp_path):
    with (
        dask_cluster(tmp_path / "dask") as (address, _, workers),
        started(fresh, "dvc", "repro", ALZFUSE_SCHEDULER=address) as process,
    ):
        wait_until(lambda: len(finished_items(fresh)) > 2 and len(descendants(workers[0])) > 1)
        workers[0].kill()
        assert computed(output_of(process)) == 21
    assert results(fresh) == results(finished)


@pytest.mark.slow
def test_dask_gives_the_local_scans_and_networks(small_study, tmp_path):
    study = copy_study(small_study, tmp_path / "study")
    visits = sorted(study.glob("data/preprocessed/*/entry.json"))[:2]
    forget(study, [*visits, *study.glob("data/models/branches/pet/*/entry.json")])
    with dask_cluster(tmp_path / "dask") as (address, _, _):
        output = run(study, "dvc", "repro", ALZFUSE_SCHEDULER=address)
    assert (computed(output, "visits"), computed(output)) == (2, 2)
    assert results(study) == results(small_study)
