import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from alzfuse.cli.main import commands
from alzfuse.cohort.cohort import Cohort, Description
from alzfuse.cohort.folds import FoldSettings, make_folds
from tests.analysis.made_up import CLASSES, made_up_people

FOLDS = {"k": 3, "inner": 3}


def logistic(*features):
    return {"model": "logistic", "features": features}


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A study without scans, as its stages up to `folds` leave it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALZFUSE_WORKERS", "1")
    people = made_up_people(90)
    Cohort(Description(format="manifest", classes=CLASSES), people).save(tmp_path / "data/cohort")
    (tmp_path / "data/preprocessed").mkdir()
    marker = people["cdr"] + np.random.default_rng(1).normal(0, 0.5, 90)
    people[["subject", "age"]].assign(marker=marker).to_csv("data/features.csv", index=False)
    make_folds(people, FoldSettings(**FOLDS)).to_csv("data/folds.csv", index=False)
    params = {
        "folds": FOLDS,
        "branches": {"tab": logistic("marker"), "mri": logistic("age"), "pet": None, "hier": None},
        **{"baselines": {}, "benchmark": {}, "fusion": {"soft_decision": {}}},
        "stack": {"lambdas": [0.1], "meta_c": [0.1]},
    }
    (tmp_path / "params.yaml").write_text(json.dumps(params))
    return people


def audit():
    return CliRunner().invoke(commands, ["audit", "--shuffles", "2"], catch_exceptions=False)


def test_a_clean_study_passes_and_hears_of_its_fusions_optimism(study):
    result = audit()
    assert result.exit_code == 0, result.output
    assert "pass  Shuffled labels cannot be predicted" in result.output
    assert "From tab, mri; as reported, minus fully nested" in result.output


def test_planted_leaks_fail_it(study):
    pd.read_csv("data/features.csv").assign(grade=study["cdr"]).to_csv(
        "data/features.csv", index=False
    )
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
