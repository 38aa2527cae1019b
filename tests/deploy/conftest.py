"""A study without scans, whose stages run in this process within seconds, and its export."""

from contextlib import chdir

import numpy as np
import pytest
from click.testing import CliRunner

from alzfuse.cli.main import commands
from alzfuse.core.files import write_csv, write_json
from alzfuse.study import export
from alzfuse.study.folder import BRANCHES, StudyFolder
from alzfuse.study.pin import write_pin
from alzfuse.study.stamps import write_stamps
from stages import features, folds, ingest, preprocess, train, uncertainty
from tests.evaluation.made_up import made_up_people

PARAMS = {
    "synthetic": None,
    "data": {"format": "manifest", "inputs": ["volume", "ses"]},
    **{
        key: {} for key in ("preprocess", "qc", "features", "baselines", "benchmark", "uncertainty")
    },
    "folds": {"k": 3, "seeds": [1, 2], "inner": 2},
    "branches": {
        "tab": {"model": "logistic", "features": ["volume", "ses", "sex", "plasma.ptau217"]},
        "mri": {"model": "xgboost", "features": ["plasma.ptau217", "age"], "trees": 10},
    },
    "fusion": {"w_tab": 0.7},
}


def alzfuse(*words):
    return CliRunner().invoke(commands, list(map(str, words)), catch_exceptions=False)


def table_people(count, seed):
    people, random = made_up_people(count, seed), np.random.default_rng(seed)
    people["volume"] = random.normal(0.75 - 0.08 * people["cdr"], 0.03)
    people["mmse"] = people["mmse"].clip(upper=30)
    people["ses"] = random.choice([1, 2, 3, 4, np.nan], count)
    return people[["subject", "label", "age", "sex", "mmse", "plasma.ptau217", "volume", "ses"]]


@pytest.fixture(scope="session")
def table_study(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("table_study"))
    write_json(study.params_file, PARAMS)
    write_csv(study.raw / "manifest.csv", table_people(150, seed=0))
    write_pin(study.pin)
    write_stamps(study)
    for stage in (ingest, preprocess, features, folds):
        stage.main(study)
    train.main(study, BRANCHES)
    uncertainty.main(study)
    return study.root


@pytest.fixture(scope="session")
def table_model(table_study):
    """That study has no DVC to ask whether it is up to date; the study with scans does."""
    with chdir(table_study), pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "refuse_stale", lambda *_: None)
        assert alzfuse("export", "model").exit_code == 0
    return table_study / "model"
