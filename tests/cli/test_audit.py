import pandas as pd
import pytest
from click.testing import CliRunner

from alzfuse.cli.main import commands
from alzfuse.study.folder import StudyFolder
from stages import train
from tests.table_study import TO_FOLDS, run_stages, write_table_study

NESTED = "data/predictions/nested.csv"


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A study without scans, as its stages up to `folds` leave it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALZFUSE_WORKERS", "1")
    run_stages(write_table_study(tmp_path, baselines={}), TO_FOLDS)
    return pd.read_csv("data/cohort/visits.csv")


def audit():
    return CliRunner().invoke(commands, ["audit", "--shuffles", "2"], catch_exceptions=False)


def test_a_clean_study_passes_and_hears_whether_its_fusions_are_nested(study):
    train.main(StudyFolder(), "branches")
    result = audit()
    assert result.exit_code == 0, result.output
    assert "pass  Shuffled labels cannot be predicted" in result.output
    assert "They are fully nested" in result.output

    nested = pd.read_csv(NESTED)
    nested.iloc[:0].to_csv(NESTED, index=False)
    assert "From tab, mri; as reported, minus fully nested" in audit().output
    nested.assign(outer_fold=(nested["outer_fold"] + 1) % 3).to_csv(NESTED, index=False)
    assert "LEAK  Learned fusions against full nesting" in audit().output


def test_planted_leaks_fail_it(study):
    grade = study["label"].map({"CN": 0, "MCI": 0.5, "AD": 1})
    pd.read_csv("data/features.csv").assign(grade=grade).to_csv("data/features.csv", index=False)
    folds = pd.read_csv("data/folds.csv")
    again = folds[folds["role"] == "test"][:1].assign(role="train", inner=1)
    pd.concat([folds, again]).to_csv("data/folds.csv", index=False)
    result = audit()
    assert result.exit_code == 1
    assert f"{again['subject'].item()} has two roles in one fold" in result.output
    assert "grade separates every class" in result.output
    assert "2 of the checks found a leak" in result.output


def test_a_study_that_has_not_run_gets_a_message(study, tmp_path):
    (tmp_path / "data/folds.csv").unlink()
    assert "data/folds.csv is missing. Run `dvc repro`" in audit().output
