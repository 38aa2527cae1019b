"""`alzfuse compare`, on real commits and DVC experiments."""

import io

import pandas as pd
import pytest

import alzfuse
from benchmarks.statistics import OASIS, lucky_experiment_rate
from tests.pipeline.tables import clone, metric_file
from tests.studies import commit, copy_study, editing_params, run


@pytest.fixture(scope="module")
def tried(finished, tmp_path_factory):
    """Two experiments on the last commit, of which the second is in the workspace."""
    study = copy_study(finished, tmp_path_factory.mktemp("tried") / "study")
    for name, weight in (("light", 0.02), ("heavy", 0.9)):
        run(study, "dvc", "exp", "run", "--name", name, "-S", f"fusion.w_tab={weight}")
    return study


def test_one_experiment_is_corrected_for_the_others_that_were_tried(tried, finished):
    text = run(tried, "alzfuse", "compare", "HEAD", "heavy", "--csv")
    (row,) = pd.read_csv(io.StringIO(text)).itertuples()
    assert (row.model, row.changed, row.tried) == ("fusion", "fusion.w_tab=0.9", 2)
    assert row.score == pytest.approx(metric_file(tried, "summary.json")["fusion"]["macro_f1"])
    before = metric_file(finished, "summary.json")["fusion"]["macro_f1"]
    assert row.reference_score == pytest.approx(before)
    assert row.p_holm == pytest.approx(min(1, 2 * row.p))


def test_without_names_every_experiment_is_listed(tried):
    output = run(tried, "alzfuse", "compare")
    assert "fusion.w_tab=0.02" in output and "fusion.w_tab=0.9" in output
    assert "allows for the 2 other versions" in output


def test_the_workspace_is_its_experiment_and_any_pair_counts_when_one_is_the_reference(tried):
    study = alzfuse.Study(tried)
    assert study.compare("HEAD", "workspace")["tried"].tolist() == [2]
    assert study.compare("HEAD", "heavy", tried=20)["comparisons"].tolist() == [20]
    assert study.compare("light", "heavy", metric="auc")["comparisons"].tolist() == [3]
    same = study.compare("heavy", "workspace", model="age").iloc[0]
    assert (same["difference"], same["verdict"]) == (0, "unclear")


@pytest.mark.parametrize(
    ("names", "model", "error"),
    [
        (["HEAD", "haevy"], None, "did you mean 'heavy'"),
        (["HEAD", "--all"], None, "no commit or experiment"),
        (["HEAD~", "HEAD"], None, "holds no predictions"),
        (["HEAD", "heavy"], "fusoin", "did you mean 'fusion'"),
        (["heavy"], None, "has no experiments"),
    ],
)
def test_what_cannot_be_compared_is_named(tried, names, model, error):
    with pytest.raises(alzfuse.InputError, match=error):
        alzfuse.Study(tried).compare(*names, model=model)


def test_a_clone_without_the_results_is_told_so(tried, tmp_path):
    with pytest.raises(alzfuse.InputError, match="neither DVC's cache nor its remote"):
        alzfuse.Study(clone(tried, tmp_path / "clone")).compare("HEAD", "workspace")


def test_an_edit_that_was_never_run_is_not_listed_as_a_change(study):
    with editing_params(study) as params:
        params["fusion"]["w_tab"] = 0.9
    assert alzfuse.Study(study).compare("HEAD", "workspace")["changed"].tolist() == [""]


def test_other_folds_get_no_verdict_and_other_labels_are_refused(study):
    predictions = study / "data/predictions/fusion.csv"
    table = pd.read_csv(predictions)
    predictions.unlink()  # it is a link into DVC's cache
    table.assign(fold=table.index % 4).to_csv(predictions, index=False)
    assert "no verdict" in run(study, "alzfuse", "compare", "HEAD", "workspace")
    table.assign(label=table["label"][::-1].to_numpy()).to_csv(predictions, index=False)
    with pytest.raises(alzfuse.InputError, match="different questions"):
        alzfuse.Study(study).compare("HEAD", "workspace")


def test_the_commits_between_two_were_tried_too(tried, tmp_path):
    study = copy_study(tried, tmp_path / "study")
    run(study, "dvc", "exp", "apply", "light")
    commit(study)
    run(study, "dvc", "exp", "apply", "heavy")
    commit(study)
    run(study, "dvc", "exp", "remove", "--all-commits")
    for pair in (("HEAD~2", "HEAD"), ("HEAD", "HEAD~2")):
        assert alzfuse.Study(study).compare(*pair)["tried"].tolist() == [2]


def test_dvcs_own_table_starts_with_the_fusion(tried):
    header = run(tried, "dvc", "exp", "show", "--csv").partition("\n")[0].split(",")
    assert header[5:9] == ["weights.tab", "weights.mri", "fusion.macro_f1", "fusion.auc"]


def test_the_best_of_eight_equal_experiments_is_rarely_called_better():
    assert lucky_experiment_rate(OASIS, 5, 1, cohorts=40) <= 0.05
