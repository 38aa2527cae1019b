"""Whatever disturbs a run, the next one ends with the undisturbed results."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from filelock import FileLock

from tests.pipeline.processes import ctrl_c, descendants, output_of, running, started, wait_until
from tests.pipeline.tables import (
    clone_before_results,
    computed,
    finished_items,
    forget,
    offline,
    results,
)
from tests.studies import copy_study, run


def read_until(process, text):
    assert any(text in line for line in process.stdout), f"{text} never came"


def still_finished(study, earlier):
    now = finished_items(study)
    assert earlier.items() <= now.items()
    return now


def mend_what_dvc_cut_short(study):
    """DVC rewrites its list of busy files in place. docs/clusters.md gives this remedy."""
    busy = study / ".dvc/tmp/rwlock"
    if busy.exists() and not busy.read_bytes():
        print("DVC left an empty rwlock")
        busy.unlink()


def kill_at_random(study, kills, seconds):
    """Kill DVC, the stage or all of the run, and see that what was finished stays untouched."""
    chance, kept = random.Random(0), {}
    for _ in range(kills):
        with started(study, "dvc", "repro", PYTHONUNBUFFERED="1", ALZFUSE_WORKERS="1") as process:
            if chance.random() < 0.8:  # else while DVC starts, or in `source`
                read_until(process, "alzfuse stage source")
                read_until(process, "> exec")
            time.sleep(chance.uniform(0, seconds))
            assert process.poll() is None, process.stdout.read()
            stage = running(process, "-m alzfuse stage")
            os.kill(chance.choice([process.pid, -process.pid, *stage[:1]]), signal.SIGKILL)
            wait_until(lambda: not descendants(process), seconds=10)
        mend_what_dvc_cut_short(study)
        kept = still_finished(study, kept)
    return kept


@pytest.mark.slow
def test_twenty_kills(finished, fresh):
    kept = kill_at_random(fresh, kills=20, seconds=1.5)
    assert computed(run(fresh, "dvc", "repro")) == len(finished_items(finished)) - len(kept)
    assert results(fresh) == results(finished)


@pytest.mark.slow
def test_kills_among_scans_and_networks_without_a_network(small_study, tmp_path):
    study = copy_study(small_study, tmp_path / "study")
    visits = sorted(study.glob("data/preprocessed/*/entry.json"))[:6]
    networks = (study / "data/models/branches" / name for name in ("mri", "pet", "hier"))
    fits = [file for folder in networks for file in folder.glob("*/entry.json")]
    for lost, what in (
        (visits, "(?:T1 scans|own regions|PET scans|QC pictures|visits)"),
        (fits, "fits"),
    ):
        forget(study, lost)
        unfinished = len(finished_items(small_study)) - len(kill_at_random(study, 3, seconds=6))
        assert computed(run(study, "dvc", "repro", **offline(study)), what) == unfinished
        assert results(study) == results(small_study)
    assert not (tmp_path / "network.log").exists()


@pytest.mark.slow
def test_two_runs_at_once(finished, fresh):
    with started(fresh, "dvc", "repro") as first, started(fresh, "dvc", "repro") as second:
        outputs = output_of(first) + output_of(second)
    outputs += run(fresh, "dvc", "repro")
    assert computed(outputs) == len(finished_items(finished))
    assert results(fresh) == results(finished)


def test_a_damaged_fit_is_made_again_although_dvc_shares_the_file(finished, study):
    run(study, "dvc", "checkout", "--relink")
    file = study / "data/models/branches/tab/repeat0-fold0/held_out.json"
    key = (file.parent / "entry.json").read_text().split('"')[3]
    cached = study / "data/cache" / key[:2] / key / file.name
    cached.unlink()
    cached.hardlink_to(file)  # as it was before the study was copied
    whole = file.read_bytes()
    file.chmod(0o644)
    file.write_bytes(whole.replace(b"0.", b"1."))
    file.chmod(0o444)
    assert "fits: 1 computed, 5 reused" in run(study, "dvc", "repro")
    assert file.read_bytes() == whole
    assert results(study) == results(finished)


def test_ctrl_c_ends_quietly_and_the_rerun_finishes(finished, study):
    forget(study, study.glob("data/models/branches/tab/*/entry.json"))
    with started(study, "dvc", "repro", "--single-item", "train") as process:
        wait_until(lambda: running(process, "LokyProcess"))
        ctrl_c(process)
        assert "exited with 130" in output_of(process)
        wait_until(lambda: not descendants(process), seconds=10)
    assert computed(run(study, "dvc", "repro")) == 3
    assert results(study) == results(finished)


def test_a_stage_ends_with_a_dvc_that_was_killed_as_it_started(study):
    with started(study, "dvc", "repro", "--force", "--single-item", "report") as process:
        wait_until(lambda: running(process, "-m alzfuse stage report"))
        process.kill()
        wait_until(lambda: not descendants(process), seconds=20)
    assert not (study / "metrics/report.html").exists()


def test_a_second_writer_is_refused(study):
    with FileLock(study / "data/.stage.lock"):
        output = run(study, "sh", "docker/launch", "alzfuse", "stage", "folds", check=False)
    assert "another run is at work" in output


@pytest.fixture
def small_disk(tmp_path):
    """A file system in memory, and a function that leaves it so many kilobytes free."""
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]).returncode:
        pytest.skip("needs the right to mount a tmpfs")

    def leave_free(kilobytes):
        (disk / "ballast").unlink(missing_ok=True)
        if kilobytes is not None:
            (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - 1024 * kilobytes))

    yield disk, leave_free
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
def test_a_disk_that_keeps_filling_up(finished, small_disk):
    disk, leave_free = small_disk
    study, kept = clone_before_results(finished, disk / "study"), {}
    for kilobytes in (0, 20, 100, 100, 60, 40, 80, 120, 60, 100, 160, 240):
        leave_free(kilobytes)
        output = run(study, "dvc", "repro", check=False, PYTHONDONTWRITEBYTECODE="1")
        assert "ERROR" in output
        mend_what_dvc_cut_short(study)
        kept = still_finished(study, kept)
    leave_free(None)
    assert computed(run(study, "dvc", "repro")) == len(finished_items(finished)) - len(kept)
    assert results(study) == results(finished)
