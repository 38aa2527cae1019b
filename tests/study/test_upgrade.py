"""`alzfuse upgrade`: between today's releases, and from the studies of 0.1.0."""

import json
import subprocess
import tarfile
from contextlib import chdir

import pandas as pd
import pytest
from filelock import FileLock
from ruamel.yaml import YAML

from alzfuse import InputError, Study
from alzfuse.core.files import file_digest, read_csv, read_json, write_json
from alzfuse.core.revisions import library_version
from alzfuse.study.folder import StudyFolder
from alzfuse.study.migrations.old_params import migrated_params
from alzfuse.study.stamps import write_stamps
from alzfuse.study.upgrade import plan_upgrade
from tests.deploy.conftest import alzfuse
from tests.pipeline.tables import computed, contents, metric_file
from tests.studies import CHECKOUT, commit, editing_params, run

RELEASE = "e81deb1"


def upgrade(study, *words):
    with chdir(study):
        return alzfuse("upgrade", *words).output


def append(file, text):
    file.write_text(file.read_text() + text)


@pytest.fixture
def new(tmp_path):
    return Study.create(tmp_path / "my study", preset="demo").path


def as_if_of_an_earlier_release(study, name):
    append(study / name, "# as it was\n")
    record = read_json(study / ".alzfuse.json")
    record["files"][name] = file_digest(study / name)
    write_json(study / ".alzfuse.json", record)


def test_an_upgrade_renews_our_files_and_keeps_the_users(new):
    assert "already has" in upgrade(new) and not run(new, "git", "status", "--porcelain")
    ignored = (new / ".gitignore").read_text()
    (new / ".gitignore").write_text(ignored.replace("/data/**\n", "") + "/notes\n")
    append(new / "dvc.yaml", "# mine\n")
    assert "already has" in upgrade(new) and "# mine" in (new / "dvc.yaml").read_text()
    assert (new / ".gitignore").read_text() == f"{ignored}/notes\n"

    for name in ("dvc.yaml", "docker/launch"):
        as_if_of_an_earlier_release(new, name)
    append(new / "dvc.yaml", "# my stage\n")
    said = upgrade(new)
    assert "Your dvc.yaml is set aside as data/set-aside/1/dvc.yaml" in said
    assert "docker/launch is renewed" in said
    assert (new / "data/set-aside/1/dvc.yaml").read_text().endswith("# my stage\n")
    for name in ("dvc.yaml", "docker/launch"):
        assert (new / name).read_bytes() == (CHECKOUT / name).read_bytes()


def test_a_library_that_a_stage_starts_or_stops_using_is_said_to_rerun_it(new):
    write_stamps(StudyFolder(new))
    now, numpy = read_json(new / "metrics/stamps.json")["evaluate"], library_version("numpy")

    def said_after_a_run_with(stamp):
        stage = {"params": {"metrics/stamps.json": {"evaluate": stamp}}}
        write_json(new / "dvc.lock", {"stages": {"evaluate": stage}})
        return upgrade(new, "--dry-run")

    assert "already has" in said_after_a_run_with(now)
    without = now.replace(f"numpy {numpy}", "")
    assert f"- evaluate: numpy absent to {numpy}\n" in said_after_a_run_with(without)
    assert "- evaluate: timm 1.0 to absent\n" in said_after_a_run_with(f"{now}, timm 1.0")


def test_an_upgrade_refuses_what_is_not_its_to_change(new, tmp_path):
    assert "is not a study" in upgrade(tmp_path)
    assert "Use `git pull`" in upgrade(CHECKOUT)
    with FileLock(new / "data/.stage.lock"):
        assert "a run is at work" in upgrade(new)
    write_json(new / ".alzfuse.json", {"layout": 99})
    assert "has layout 99" in upgrade(new)


@pytest.fixture
def released(real_data, tmp_path):
    """The finished study of tables that 0.1.0 stored."""
    archive = real_data.parent / "released/0.1.0/table-study.tar.xz"
    if not archive.exists():
        pytest.skip(f"needs {archive}")
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, filter="data")
    return tmp_path / "table/study"


def old_predictions(study, groups=("tab", "mri", "fusion", "baselines")):
    return pd.concat(read_csv(study / f"data/predictions/{name}.csv") for name in groups)


def assert_same_predictions(study, before):
    def by_row(table):
        return table.set_index(["model", "repeat", "subject"]).sort_index()

    before = by_row(before)
    pd.testing.assert_frame_equal(by_row(Study(study).predictions).loc[before.index], before)


def test_the_released_study_keeps_its_results_and_its_fits(released):
    before, scores = old_predictions(released), metric_file(released, "summary.json")
    with pytest.raises(InputError, match="Run `alzfuse upgrade`"):
        Study(released)
    said = upgrade(released)
    assert "inputs stay the same: age (3), mri (3), tab (3)" in said and "set aside" not in said
    assert_same_predictions(released, before)

    output = run(released, "dvc", "repro")
    assert "fits: 0 computed, 6 reused" in output and "fits: 0 computed, 3 reused" in output
    assert_same_predictions(released, before)
    now = metric_file(released, "summary.json")
    assert now["fusion"] == scores["fusion"]
    for name in ("tab", "mri", "age"):  # of which the summary now has fewer figures
        assert "macro_f1" in now[name] and now[name].items() <= scores[name].items()
    run(released, "git", "add", "-A")
    names = run(released, "git", "ls-files").splitlines()
    assert len([name for name in names if not name.startswith("metrics/")]) <= 15
    assert "train@" not in (released / "dvc.lock").read_text()
    assert "already has" in upgrade(released)


def test_edits_to_the_old_copy_are_named_and_set_aside_and_void_the_fits_they_reach(
    released, tmp_path
):
    append(released / "alzfuse/models/tabular/boosting.py", "# edited\n")
    append(released / "dvc.yaml", "# my stage\n")
    commit_as = ("-c", "user.name=a", "-c", "user.email=a@localhost")
    run(released, "git", *commit_as, "commit", "-am", "Mine")
    added = {
        "alzfuse/models/mine.py": "# my model\n",
        "stages/private.csv": "subject\n",
        "stages/tool/.git/HEAD": "ref\n",
    }
    kept = {"docker/mine.Dockerfile": "FROM scratch\n", "plugins/mine.py": "", "notes.md": "mine"}
    for name, text in (added | kept).items():
        (released / name).parent.mkdir(parents=True, exist_ok=True)
        (released / name).write_text(text)
    (released / ".git/info/exclude").write_text("private.csv\n")
    (tmp_path / "Makefile").write_text("mine")
    (released / "Makefile").unlink()
    (released / "Makefile").symlink_to(tmp_path / "Makefile")

    before = contents(released)
    plan = upgrade(released, "--dry-run")
    assert contents(released) == before
    assert upgrade(released).startswith(plan)
    assert "the same: age (3), tab (3)." in plan and "libraries differ: mri (3)." in plan
    aside = released / "data/set-aside/1"
    for name in ("alzfuse/models/tabular/boosting.py", "dvc.yaml", "Makefile", "stages/tool"):
        assert f"Your {name} is set aside" in plan and (aside / name).exists()
    assert {name: (aside / name).read_text() for name in added} == added
    assert {name: (released / name).read_text() for name in kept} == kept
    assert (tmp_path / "Makefile").read_text() == "mine"
    assert not (released / "alzfuse").exists() and not (released / "stages").exists()
    assert "set-aside" not in run(released, "git", "status", "--porcelain", "--untracked-files")


def test_no_fit_is_adopted_for_inputs_that_it_was_not_made_from(released):
    features = read_csv(released / "data/features.csv")
    (released / "data/features.csv").unlink()
    features.assign(education=features["education"] + 1).to_csv(
        released / "data/features.csv", index=False
    )
    said = upgrade(released, "--dry-run")
    assert "the same: age (3), tab (3)." in said and "libraries differ: mri (3)." in said


def test_an_interrupted_upgrade_is_finished_by_the_next(released):
    before = old_predictions(released)
    plan = plan_upgrade(StudyFolder(released))
    for action in plan.actions[:-1]:
        action()
    assert StudyFolder(released).holds_old_copy
    assert "set aside" not in upgrade(released)
    assert_same_predictions(released, before)


def test_params_come_to_say_what_their_names_implied():
    text = """\
data: {format: adni}  # mine
branches:
  tab: {model: logistic, features: [age]}
  mri:
    model: densenet3d  # small
    modality: t1
  pet: null
  hier: {model: xgboost, features: [age]}
baselines: {}
fusion: {w_tab: 0.5}
"""
    migrated = migrated_params(text)
    assert "# mine" in migrated and "# small" in migrated and "pet: null" in migrated
    expected = YAML(typ="safe").load(text)
    expected["branches"]["mri"]["paper"] = "fusion.mri"
    expected["fusion"]["soft_decision"] = {"branches": ["hier"]}
    assert YAML(typ="safe").load(migrated) == expected
    assert migrated_params(migrated) == migrated


@pytest.mark.slow
def test_a_demo_study_with_scans_from_the_release_is_upgraded(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit {RELEASE}")
    (old := tmp_path / "old").mkdir()
    subprocess.run(["tar", "-x"], cwd=old, input=archive.stdout, check=True)
    run(old, "python", "-m", "alzfuse", "init", study := tmp_path / "study", "--preset", "demo")
    with editing_params(study) as params:
        params["synthetic"].update(subjects=18, seed=2)
        params["folds"].update(k=2, inner=2)
        for name in ("mri", "pet", "hier"):
            params["branches"][name]["training"].update(epochs=3, least_epochs=1)
    run(study, "dvc", "repro")
    commit(study)
    before = old_predictions(study, ("tab", "mri", "pet", "hier", "fusion", "baselines"))

    said = upgrade(study)
    assert "scans will be preprocessed again" in said and "hier (2), mri (2), pet (2)" in said
    assert_same_predictions(study, before)
    assert Study(study).check() == []
    output = run(study, "dvc", "repro")
    assert computed(output, "visits") and (study / "metrics/tables/fusion_paper.csv").exists()
    assert_same_predictions(study, before.query("model == 'age_sex'"))
    assert set(json.loads(run(study, "dvc", "status", "--json"))) == {"source"}
    run(study, "alzfuse", "prune")
    run(study, "alzfuse", "export", "../model")
