"""Worker counts under cgroups, laid out as the kernel does, and under SLURM's variables."""

import os

import joblib
import psutil
import pytest

from alzfuse.core import resources
from alzfuse.core.pool import worker_count
from alzfuse.core.resources import GB, usable_cores, usable_memory
from alzfuse.imaging.batch import most_workers
from alzfuse.imaging.settings import PreprocessSettings

V1_UNLIMITED = 9223372036854771712


@pytest.fixture(autouse=True)
def node(tmp_path, monkeypatch):
    """64 cores and 256 GB, and a function that puts this process into cgroups."""
    whole = psutil.virtual_memory()._replace(total=256 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: whole)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 64)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    for name in [name for name in os.environ if name.startswith(("SLURM_", "ALZFUSE_WORKERS"))]:
        monkeypatch.delenv(name)

    def confine(membership, files):
        for name, text in {"self": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return confine


@pytest.mark.parametrize(
    ("membership", "files", "cores", "gigabytes"),
    [
        ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, 64, 256),
        ("0::/", {"memory.max": 8 * GB, "cpu.max": "250000 100000"}, 3, 8),
        (
            "0::/job_1/step_0",
            {
                "job_1/memory.max": 16 * GB,
                "job_1/cpu.max": "400000 100000",
                "job_1/step_0/memory.max": "max",
                "job_2/memory.max": GB,
            },
            4,
            16,
        ),
        ("0::/a:b", {"a:b/memory.high": 6 * GB, "a:b/memory.max": 8 * GB}, 64, 6),
        (
            "5:memory:/slurm/job_1/step_0\n3:cpu,cpuacct:/slurm\n1:name=systemd:/\n0::/",
            {
                "memory/memory.limit_in_bytes": V1_UNLIMITED,
                "memory/slurm/job_1/memory.limit_in_bytes": 12 * GB,
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100000,
                "cpu/slurm/cpu.cfs_quota_us": 200000,
                "cpu/slurm/cpu.cfs_period_us": 100000,
            },
            2,
            12,
        ),
        # Docker with v1 names the host's group, and mounts it as the root.
        ("5:memory:/docker/abc", {"memory/memory.limit_in_bytes": 4 * GB}, 64, 4),
    ],
)
def test_the_tightest_cgroup_binds(node, membership, files, cores, gigabytes):
    node(membership, files)
    assert (usable_cores(), usable_memory() / GB) == (cores, gigabytes)


@pytest.mark.parametrize(
    ("variables", "workers"),
    [
        ({}, 64),
        ({"CPUS_ON_NODE": "8"}, 8),
        ({"CPUS_ON_NODE": "8", "CPUS_PER_TASK": "4"}, 4),
        ({"CPUS_ON_NODE": "8", "MEM_PER_NODE": "8192"}, 3),
        ({"CPUS_ON_NODE": "8", "MEM_PER_NODE": "0"}, 8),
        ({"CPUS_ON_NODE": "10", "MEM_PER_CPU": "1024"}, 4),
        ({"MEM_PER_NODE": "1000"}, 1),
    ],
)
def test_a_slurm_job_keeps_to_its_share(monkeypatch, variables, workers):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert worker_count() == workers


def test_synthstrip_gets_fewer_workers_unless_their_number_is_given(node, monkeypatch):
    node("0::/", {"memory.max": 32 * GB})
    monkeypatch.setattr("alzfuse.imaging.batch.gpu_sharers", lambda: None)
    synthstrip = PreprocessSettings(extract="synthstrip")
    assert (most_workers(PreprocessSettings()), most_workers(synthstrip)) == (12, 3)
    monkeypatch.setenv("ALZFUSE_WORKERS", "5")
    assert most_workers(synthstrip) == 5
