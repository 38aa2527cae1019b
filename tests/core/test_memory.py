"""Items that lack memory, under a limit on their own process."""

import pytest

from alzfuse.core.cache import Cache, Task
from alzfuse.core.memory import OutOfMemoryError, completes
from tests.core import work
from tests.pipeline.processes import dask_cluster


def check_only_the_hungry_fail(cache):
    hungry = [Task(work.die, 0), Task(work.gorge, 0)]
    tasks = [Task(work.square, 1), hungry[0], Task(work.square, 2), hungry[1], Task(work.square, 3)]
    with pytest.raises(OutOfMemoryError, match="2 of 5 items ran out of memory or were killed"):
        cache.map(tasks, "items")
    assert cache.lacks(tasks) == hungry


@pytest.mark.parametrize("workers", ["1", "2"])
def test_an_item_that_lacks_memory_fails_alone(tmp_path, monkeypatch, workers):
    monkeypatch.setenv("ALZFUSE_WORKERS", workers)
    check_only_the_hungry_fail(Cache(tmp_path))


def test_on_dask_it_does_not_take_its_batch_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr("alzfuse.core.cluster.MAX_BATCHES", 2)
    with dask_cluster(tmp_path / "dask") as (address, _, _):
        monkeypatch.setenv("ALZFUSE_SCHEDULER", address)
        check_only_the_hungry_fail(Cache(tmp_path / "cache"))


def test_torchs_way_of_saying_so_is_known_and_other_errors_pass():
    import torch

    assert not completes(lambda: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(RuntimeError, match="negative dimension"):
        completes(lambda: torch.empty(-1))
