"""Stale results, raw data, privacy and the network."""

import json
import os
import shutil
from base64 import b64encode
from pathlib import Path

import pandas as pd
import psutil
import pytest

from alzfuse.cohort.cohort import Cohort, Description, Scan
from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_csv, write_text
from alzfuse.imaging.batch import preprocess_cohort
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.study.folder import StudyFolder
from alzfuse.study.stamps import write_stamps
from tests.pipeline.processes import output_of, started, wait_until
from tests.pipeline.tables import SUBJECTS, contents, finished_items, offline, write_download
from tests.studies import copy_study, editing_params, run, stages_run

STAGE = ("sh", "docker/launch", "alzfuse", "stage")
SOURCE = (*STAGE, "source")
PLUGIN = "from alzfuse.models.tabular.logistic import Logistic\n\nclass Mine(Logistic): ...\n"
DEMO = {"subjects": 18, "seed": 1, "effect": 1.0}


def pointer(study):
    return json.loads((study / "data/source.json").read_text())


def add_plugin(study, group, name):
    write_text(study / "plugins/mine.py", PLUGIN)
    with editing_params(study) as params:
        params[group][name] = {"model": "plugins.mine:Mine", "features": ["sex"]}


def test_a_second_run_checks_only_the_source_and_an_edited_plugin_reruns_alone(study):
    assert stages_run(run(study, "dvc", "repro")) == ["source"]
    add_plugin(study, "baselines", "mine")
    run(study, "dvc", "repro", "baselines")
    edit_code(study)
    output = run(study, "dvc", "repro", "train", "baselines", "benchmark")
    assert stages_run(output) == ["source", "baselines"]
    assert "fits: 3 computed, 3 reused" in output


def edit_params(study):
    with editing_params(study) as params:
        params["branches"]["tab"]["features"] = ["age"]


def edit_code(study):
    with (study / "plugins/mine.py").open("a") as code:
        code.write("# edited\n")


def has_workers(process):
    return process.children()


def is_importing(process):
    return any("pandas" in region.path for region in process.memory_maps())


@pytest.mark.parametrize(
    ("edit", "moment", "named"),
    [
        (edit_params, has_workers, "branches"),
        (edit_code, has_workers, "plugins.mine:Mine"),
        (edit_code, is_importing, "plugins.mine:Mine"),
    ],
)
def test_an_edit_while_a_stage_runs_fails_it(study, edit, moment, named):
    shutil.rmtree(study / "data/cache")
    add_plugin(study, "branches", "mri")
    write_stamps(StudyFolder(study))
    with started(study, *STAGE, "train", "branches") as process:
        stage = psutil.Process(process.pid)
        wait_until(lambda: "-m" in stage.cmdline() and moment(stage))
        stage.suspend()
        edit(study)
        stage.resume()
        assert f"{named} changed" in output_of(process)
        assert process.returncode == 1


def test_every_stage_leaves_a_record_outside_the_lock(finished):
    records = [json.loads(file.read_text()) for file in (finished / "data/runs").iterdir()]
    stages = run(finished, "dvc", "stage", "list", "--name-only").split()
    assert sorted(record["stage"] for record in records) == sorted(stages)
    assert all(each["seconds"] > 0 and each["seeds"]["folds"] == [7] for each in records)
    versions = {record["stage"]: record["versions"].keys() for record in records}
    assert {"python", "alzfuse", "numpy", "scikit-learn", "model.logistic"} <= versions["train"]
    assert "torch" in versions["preprocess"]
    assert "data/runs" not in (finished / "dvc.lock").read_text()


def test_an_edited_raw_table_is_noticed_at_the_same_size_and_time(study):
    table = study / "data/raw/manifest.csv"
    wait_until(lambda: run(study, *SOURCE) is not None and is_remembered(study))
    before, status = pointer(study), table.stat()
    table.write_text(table.read_text().replace("QZX0000,CN", "QZX0000,AD"))
    os.utime(table, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "ingest" in stages_run(run(study, "dvc", "repro", "ingest"))
    assert pointer(study) != before
    assert "QZX0000,QZX0000,AD" in (study / "data/ingested/visits.csv").read_text()


def is_remembered(study):
    memory = study / "data/cache/raw-digests.json"
    return memory.exists() and any(stamp for stamp, _ in json.loads(memory.read_text()).values())


def test_exclusions_cannot_be_lost_in_silence(study):
    by_hand, before = study / "data/exclude.csv", pointer(study)
    by_hand.write_text("subject\nQZX0001\n")
    run(study, *SOURCE)
    assert pointer(study)["fingerprint"] != before["fingerprint"]
    run(study, "dvc", "add", by_hand)
    assert "data/exclude.csv.dvc" in run(study, "git", "status", "--porcelain")
    by_hand.unlink()
    assert "exclude.csv, which is missing" in run(study, *SOURCE, check=False)
    run(study, "dvc", "checkout")
    assert "QZX0001" in by_hand.read_text()
    by_hand.unlink()
    by_hand.write_text("subject\n")
    assert "60 people" in run(study, "dvc", "repro", "ingest")


@pytest.mark.parametrize("linked", [True, False])
def test_the_demo_refuses_to_run_over_real_data(study, linked):
    raw = study / "data/raw"
    if not linked:
        raw.unlink()
        write_download(raw)
    before = contents(raw.resolve())
    with editing_params(study) as params:
        params["synthetic"] = DEMO
    assert "synthetic: is set" in run(study, "dvc", "repro", check=False)
    assert contents(raw.resolve()) == before
    assert not (study / "data/synthetic").exists()


@pytest.mark.parametrize("place", ["data/ingested", "data/synthetic", "data", ".", ".."])
def test_raw_data_may_not_overlap_the_study(study, place):
    (study / "data/raw").unlink()
    (study / "data/raw").symlink_to(study / place)
    assert "overlaps the study" in run(study, *SOURCE, check=False)


def test_a_model_cannot_be_named_into_the_raw_data(study):
    with editing_params(study) as params:
        params["baselines"]["../../raw"] = {"model": "logistic", "features": ["age"]}
    assert "should be lower-case letters" in run(study, *SOURCE, check=False)


def test_a_run_never_asks_for_the_network(finished, tmp_path):
    assert not finished.with_name("network.log").exists()
    attempt = "import socket\ntry: socket.create_connection(('127.0.0.1', 9))\nexcept OSError: pass"
    run(tmp_path, "python", "-c", attempt, **offline(tmp_path / "study"))
    assert "getaddrinfo" in (tmp_path / "network.log").read_text()


def test_git_holds_nobody_from_a_study_with_scans(small_study, tmp_path):
    study = copy_study(small_study, tmp_path / "study")
    subjects = read_csv(study / "data/folds.csv")["subject"]
    check_git_holds_nobody(study, set(subjects))


def check_git_holds_nobody(study, subjects):
    run(study, "git", "add", "-A")
    names = run(study, "git", "ls-files").splitlines()
    assert [name for name in names if name.startswith("data/")] == ["data/source.json"]
    for name in names:
        if (study / name).exists():
            text = name + (study / name).read_text()  # a picture would be no text
            assert not [subject for subject in subjects if subject in text], name
    public = "".join(map(Path.read_text, study.glob("metrics/**/*.*")))
    pictures = (b64encode(file.read_bytes()).decode() for file in study.glob("data/**/*.png"))
    assert not any(picture in public for picture in pictures)


def test_git_holds_nobody_after_a_good_run_or_a_failed_one(study):
    before = contents((study / "data/raw").resolve())
    check_git_holds_nobody(study, SUBJECTS)
    with editing_params(study) as params:
        params["data"]["min_age"] = 62
        params["folds"]["k"] = 50
    assert stages_run(run(study, "dvc", "repro", check=False))[-2:] == ["features", "folds"]
    check_git_holds_nobody(study, SUBJECTS)
    assert contents((study / "data/raw").resolve()) == before


def test_an_absent_raw_scan_is_never_cached_as_a_bad_one(tmp_path):
    description = Description(format="manifest", classes=("CN", "MCI", "AD"))
    scans = {"visit": {"t1": Scan(files=("unmounted.nii.gz",), digest="known")}}
    cohort, cache = Cohort(description, pd.DataFrame(), scans), Cache(tmp_path / "data/cache")
    with pytest.raises(InputError, match=r"unmounted\.nii\.gz is missing or unreadable"):
        preprocess_cohort(cohort, tmp_path / "raw", PreprocessSettings(), cache)
    assert not finished_items(tmp_path)
