"""Pruning, and the withdrawal that docs/withdrawal.md describes."""

import json
import re
import subprocess

import pytest

from alzfuse.core.entry import write_manifest
from alzfuse.core.files import file_digest, read_csv, write_text
from alzfuse.core.locks import folder_lock
from alzfuse.models.hierarchical.model import SCORES_FILE
from tests.evaluation.test_rounding import by_difference
from tests.pipeline.tables import computed, contents, finished_items
from tests.studies import CHECKOUT, commit, copy_study, editing_params, run, stages_run

EARLIER = f"ab/{'ab' * 16}"


def plant_networks(entry, weights):
    write_text(entry / SCORES_FILE, "{}")
    (entry / "pet0.safetensors").write_bytes(weights)
    write_manifest(entry, entry.name)


def test_prune_deletes_only_the_work_that_no_result_needs(study, tmp_path):
    cache, elsewhere = study / "data/cache", tmp_path / "elsewhere"
    for name in ("ab/notes.txt", f"ab/{'ab' * 17}", f"mine/{'ab' * 16}/qc.json"):
        write_text(cache / name, "mine")
    write_text(elsewhere / "qc.json", "mine")
    (cache / f"ab/{'ab' * 18}").symlink_to(elsewhere)
    weights = next(study.glob("data/models/branches/tab/*/model/*.safetensors")).read_bytes()
    plant_networks(cache / f"ef/{'ef' * 16}", weights)
    kept = contents(study / "data") | contents(elsewhere)
    write_text(cache / EARLIER / "qc.json", "earlier")
    plant_networks(cache / f"ab/{'ab' * 20}", b"of an earlier cohort")
    write_text(cache / f"{EARLIER}.lock", "")
    write_text(cache / "ab" / f"{'ab' * 19}.partial/half", "")

    said = run(study, "alzfuse", "prune", "--dry-run", "--all")
    assert f"{EARLIER} (preprocessed visits)" in said and (cache / EARLIER).exists()
    assert "- fitted models: 1, 0.0 MB\n- other: 1," in run(study, "alzfuse", "prune")
    now = contents(study / "data") | contents(elsewhere)
    changed = {path.name for path, _ in now.items() ^ kept.items()}
    assert changed <= {"raw-digests.json"}

    with folder_lock(cache, shared=True):
        assert "a run is at work" in run(study, "alzfuse", "prune", check=False)


def test_nothing_is_exported_or_pruned_before_an_exclusion_is_applied(study):
    write_text(study / "data/Exclude.csv", "subject\nQZX0007\n")
    said = run(study, "alzfuse", "export", "../model", check=False)
    assert "Exclude.csv or the raw data has changed" in said
    (study / "data/raw").unlink()
    assert "still in the results" in run(study, "alzfuse", "prune", check=False)
    assert not study.with_name("model").exists()


def traces(places, subject, digests):
    """The files, but for the download and the list, that name the person or were theirs."""
    files = [file for place in places for file in place.rglob("*") if file.is_file()]
    return [
        file
        for file in files
        if not re.search(r"data/(raw/|synthetic/|exclude\.csv)", str(file))
        and (subject.encode() in bytes(file) + file.read_bytes() or file_digest(file) in digests)
    ]


def check_withdrawal(study, monkeypatch):
    remote, index = study.with_name("remote"), study.with_name("index")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(index))
    people = read_csv(study / "data/cohort/visits.csv")
    subject = people["subject"][people["label"] == "CN"].iloc[-1]
    own = [
        file
        for pattern in (f"preprocessed/{subject}*/[tpq]*", f"regions/{subject}*/*")
        for file in study.glob(f"data/{pattern}")
    ]
    digests = set(map(file_digest, own))
    run(study, "dvc", "remote", "add", "--default", "lab", remote)
    commit(study)
    run(study, "dvc", "push", "--run-cache")
    run(study, "dvc", "exp", "run", "--temp", "-S", "fusion.w_tab=0.6", "fuse")
    run(study, "dvc", "exp", "run", "--queue", "-S", "fusion.w_tab=0.7", "fuse")
    run(study, "dvc", "exp", "run", "--run-all")
    for place in (study / "data/cache", study / ".dvc/cache", remote):
        assert traces([place], subject, digests)
    transforms = len(list(study.glob("data/cache/*/*/input.npy")))
    visits = len(people)

    write_text(study / "data/exclude.csv", f"subject,reason\n{subject},withdrew consent\n")
    manual = (CHECKOUT / "docs/withdrawal.md").read_text()
    output = run(study, "sh", "-ec", re.search(r"(?s)```sh\n(.*?)```", manual)[1])
    assert computed(output, "visits") == 0

    assert not traces([study, remote, index], subject, digests)
    objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
    assert subject.encode() not in subprocess.check_output(objects, cwd=study)
    assert not run(study, "git", "for-each-ref", "refs/exps/*/*/*")
    before, after = (
        json.loads(run(study, "git", "show", f"{revision}:metrics/statistics.json"))
        for revision in ("HEAD~", "HEAD")
    )
    ages = [each["cohort"]["measures"]["age"][-1] for each in (before, after)]
    age = people["age"][people["subject"] == subject].iloc[0]
    assert before["people"] - after["people"] == 1 and abs(by_difference(*ages) - age) > 0.1
    left = len(read_csv(study / "data/cohort/visits.csv"))
    assert len(list(study.glob("data/cache/*/*/input.npy"))) == transforms // visits * left

    # What remains is whole: in the remote, and in the cache.
    assert "in sync" in run(study, "dvc", "status", "--cloud")
    assert stages_run(run(study, "dvc", "repro")) == ["source"]
    items = finished_items(study)
    run(study, "dvc", "repro", "--force", "train")
    assert finished_items(study) == items


@pytest.mark.slow
def test_the_documented_withdrawal_leaves_no_byte_of_the_person(study, monkeypatch):
    check_withdrawal(study, monkeypatch)


@pytest.mark.slow
def test_so_it_does_with_scans_and_a_new_model_resamples_none(small_study, tmp_path, monkeypatch):
    study = copy_study(small_study, tmp_path / "study")
    check_withdrawal(study, monkeypatch)
    with editing_params(study) as params:
        params["folds"]["seeds"] = [8]
    output = run(study, "dvc", "repro", "baselines")
    assert computed(output) and "model inputs: 0 computed" in output
