"""The cores and the memory that this process may use, in a container or a SLURM job too."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

GB = 2**30
MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    from joblib import cpu_count  # knows the affinity mask, but no cgroup below the root

    limits = [cpu_count(), *_slurm("CPUS_PER_TASK"), *_slurm("CPUS_ON_NODE")]
    for group in _cgroups("cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(math.ceil(quota / period))
    return min(limits)


def usable_memory() -> int:
    """In bytes."""
    cores = max(_slurm("CPUS_ON_NODE") + _slurm("CPUS_PER_TASK"), default=1)
    megabytes = _slurm("MEM_PER_NODE") or [each * cores for each in _slurm("MEM_PER_CPU")]
    limits = [psutil.virtual_memory().total, *(each * 2**20 for each in megabytes)]
    for group in _cgroups("memory"):
        limits += _numbers(group, "memory.max", "memory.high", "memory.limit_in_bytes")
    return min(limits)


def _slurm(name: str) -> list[int]:
    """Not every cluster enforces a job's share through cgroups. `--mem=0` asks for it all."""
    return _positive(os.environ.get(f"SLURM_{name}", ""))


def _cgroups(controller: str) -> Iterator[Path]:
    """Our group and its ancestors, whose limits bind us too, in cgroup v1 and v2."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            mount = CGROUPS / controller if controllers else CGROUPS
            yield from (mount / each for each in (group, *group.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Without `max` and `-1`, which mean no limit."""
    return [number for file in files for number in _positive(_text(group / file))]


def _positive(text: str) -> list[int]:
    return [int(word) for word in text.split() if word.isdecimal() and int(word)]


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text()
    return ""
