"""Remotes, pulled clones and experiments."""

import json
import socket

import pandas as pd
import pytest

from tests.pipeline import tables
from tests.pipeline.processes import started, wait_until
from tests.pipeline.tables import computed, metric_file, results
from tests.studies import commit, copy_study, editing_params, run, stages_run

AFTER_FUSION = ["source", "fuse", "evaluate", "uncertainty", "report"]
WEIGHT = ("-S", "fusion.w_tab=0.6")


def push_and_clone(study, url=None, **options):
    run(study, "dvc", "remote", "add", "--default", "lab", url or study.with_name("remote"))
    for name, value in options.items():
        run(study, "dvc", "remote", "modify", "lab", name, value)
    commit(study)
    run(study, "dvc", "push")
    return tables.clone(study, study.with_name("clone"))


def check_nothing_is_recomputed(clone):
    run(clone, "dvc", "pull")
    assert stages_run(run(clone, "dvc", "repro")) == ["source"]
    assert not run(clone, "git", "status", "--porcelain")


def check_only_tables_are_fetched(clone):
    output = run(clone, "dvc", "exp", "run", "--pull", "--allow-missing", *WEIGHT)
    assert stages_run(output) == AFTER_FUSION
    assert metric_file(clone, "fusion.json")["weights"]["tab"] == 0.6
    fetched = [path for path in (clone / ".dvc/cache/files").rglob("*") if path.is_file()]
    assert all(file.read_bytes().isascii() for file in fetched)
    folders = {file.relative_to(clone).parts[1] for file in clone.glob("data/*/**/*.*")}
    assert folders - {"cache", "synthetic"} == {"cohort", "diagnostics", "predictions", "runs"}


def test_a_pulled_clone_recomputes_nothing_and_fits_only_an_added_model(study):
    clone = push_and_clone(study)
    check_nothing_is_recomputed(clone)
    with editing_params(clone) as params:
        params["baselines"]["sex"] = {"model": "logistic", "features": ["sex"]}
    assert "fits: 3 computed, 3 reused" in run(clone, "dvc", "repro", "baselines")


def test_a_fusion_experiment_needs_neither_raw_data_nor_models(study):
    check_only_tables_are_fetched(push_and_clone(study))


@pytest.mark.slow
def test_a_clone_of_the_demo_fetches_little_then_preprocesses_only_an_added_scan(
    small_study, tmp_path
):
    clone = push_and_clone(copy_study(small_study, tmp_path / "study"))
    check_only_tables_are_fetched(clone)
    run(clone, "git", "reset", "--hard")
    check_nothing_is_recomputed(clone)

    visits = {folder.name for folder in clone.glob("data/preprocessed/*/")}
    with editing_params(clone) as params:
        params["synthetic"]["subjects"] += 1
    output = run(clone, "dvc", "repro", "features")
    added = {folder.name for folder in clone.glob("data/preprocessed/*/")} - visits
    assert f"visits: {len(added)} computed, {len(visits)} reused" in output
    assert computed(output, "features") == len(added) > 0


@pytest.mark.slow
def test_s3_serves_as_a_remote(study, monkeypatch):
    import boto3

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "dummy")
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    log = study.with_name("s3.log")
    with started(study, "sh", "-c", f'moto_server -H 127.0.0.1 -p {port} 2>"$0"', log):
        wait_until(lambda: log.exists() and "Running on" in log.read_text())
        boto3.client("s3", "us-east-1", endpoint_url=url).create_bucket(Bucket="lab")
        check_nothing_is_recomputed(push_and_clone(study, "s3://lab/study", endpointurl=url))


def check_a_fusion_experiment_changes_the_fusion_alone(study):
    before = metric_file(study, "summary.json")
    assert stages_run(run(study, "dvc", "exp", "run", "--name", "tab", *WEIGHT)) == AFTER_FUSION

    changed = json.loads(run(study, "dvc", "metrics", "diff", "--json"))
    assert changed.keys() == {"metrics/fusion.json", "metrics/summary.json"}
    assert changed["metrics/fusion.json"]["weights.tab"]["new"] == 0.6
    assert {key.partition(".")[0] for key in changed["metrics/summary.json"]} == {"fusion"}
    assert metric_file(study, "summary.json").keys() == before.keys()

    shown = run(study, "dvc", "exp", "show", "--only-changed", "--csv")
    columns = [name.rpartition(":")[2] for name in shown.splitlines()[0].split(",")[4:]]
    assert {"fusion.w_tab", "fusion.auc", "weights.tab"} <= set(columns)
    files = ("data/predictions/fusion.csv", "metrics/")
    assert all(name.startswith(("fusion.", "weights.", *files)) for name in columns), columns

    plots = json.loads(run(study, "dvc", "plots", "diff", "--json", "--split"))["data"]
    points = pd.DataFrame(
        plots["metrics/plots/models.csv"][0]["anchor_definitions"]["<DVC_METRIC_DATA>"]
    )
    assert points["rev"].nunique() == 2
    scores = points.groupby("model")["macro_f1"].nunique()
    assert set(scores.index[scores > 1]) <= {"fusion"}
    run(study, "dvc", "plots", "diff")
    assert (study / "dvc_plots/index.html").is_file()


def test_a_fusion_experiment_changes_the_fusion_alone(study):
    check_a_fusion_experiment_changes_the_fusion_alone(study)


def experiment_metric(study, name, file):
    refs = run(study, "git", "for-each-ref", "--format=%(refname)", f"refs/exps/**/{name}")
    return json.loads(run(study, "git", "show", f"{refs.strip()}:metrics/{file}"))


def check_temporary_and_queued_experiments(study):
    before = results(study)
    output = run(study, "dvc", "exp", "run", "--temp", "--name", "temporary", *WEIGHT)
    assert stages_run(output) == AFTER_FUSION
    assert experiment_metric(study, "temporary", "fusion.json")["weights"]["tab"] == 0.6
    run(study, "dvc", "exp", "run", "--queue", "--name", "queued", "-S", "fusion.w_tab=0.7")
    run(study, "dvc", "exp", "run", "--run-all")
    assert experiment_metric(study, "queued", "fusion.json")["weights"]["tab"] == 0.7
    assert results(study) == before
    assert not run(study, "git", "status", "--porcelain")


@pytest.mark.slow
def test_temporary_and_queued_experiments(small_study, tmp_path):
    check_temporary_and_queued_experiments(copy_study(small_study, tmp_path / "study"))


@pytest.mark.slow
def test_a_temporary_experiment_finds_the_raw_data_and_the_cache(study):
    added = "+baselines.sex={model: logistic, features: [sex]}"
    changes = ("-S", added, "-S", "+data.min_age=18")
    output = run(study, "dvc", "exp", "run", "--temp", *changes, "baselines")
    assert "ingest" in stages_run(output)
    assert computed(output) == 3
