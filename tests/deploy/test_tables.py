"""Predictions from a model that reads no scan."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from alzfuse.core.errors import InputError
from alzfuse.core.files import read_csv, read_json
from alzfuse.deploy.predictor import Predictor
from alzfuse.deploy.reference import Profile
from alzfuse.evaluation.predictions import read_predictions
from tests.deploy.conftest import alzfuse, table_people

P = ["p_CN", "p_MCI", "p_AD"]
PERSON = {"age": 74, "sex": "F", "plasma": {"ptau217": 0.33}, "measures": {"volume": 0.7, "ses": 2}}
HEADER = "subject,age,sex,plasma.ptau217,volume,ses"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def predictor(table_model, tmp_path_factory):
    return Predictor.load(table_model, cache=tmp_path_factory.mktemp("cache"))


def one(predictor, **changes):
    return predictor.predict_person(**PERSON | changes).table.iloc[0]


def from_text(predictor, text):
    Path("people.csv").write_bytes(text.encode())
    return predictor.predict_manifest("people.csv")


def test_one_folds_models_give_that_folds_stored_predictions(table_study, table_model):
    predictor = Predictor.load(table_model, fits=[(1, 2)])
    table = predictor.predict_manifest(table_study / "data/raw/manifest.csv").table
    stored = read_predictions(table_study / "data/predictions/uncertainty.csv")
    stored = stored.query("repeat == 1 and fold == 2").set_index("subject")
    table = table.set_index("subject").loc[stored.index]
    assert table[P].to_numpy() == pytest.approx(stored[P].to_numpy(), abs=1e-9)
    assert list(table["used"]) == list(stored["uses"])
    assert table["severity_sd"].isna().all()


def test_all_folds_are_averaged_and_their_spread_is_given(predictor, table_model):
    alone = pd.DataFrame(one(Predictor.load(table_model, fits=[fit])) for fit in predictor.fits)
    together = one(predictor)
    for name in (*P, "calibrated_AD", "tab_MCI", "severity"):
        assert together[name] == pytest.approx(alone[name].mean())
    assert together["severity_sd"] == pytest.approx(alone["severity"].std())
    assert together["p_AD"] == pytest.approx(0.7 * together["tab_AD"] + 0.3 * together["mri_AD"])


@pytest.mark.parametrize(
    ("changes", "used", "without"),
    [
        ({}, "plasma + table measures", ""),
        ({"plasma": None}, "table measures", "plasma"),
        ({"measures": {"volume": 0.7}}, "plasma + table measures", ""),  # the study lacked ses too
        ({"measures": {"ses": 2}}, "plasma", "table measures"),
        (
            {"plasma": {"ptau217": np.nan}, "measures": None},
            "age and sex",
            "plasma + table measures",
        ),
    ],
)
def test_what_was_missing_is_said(predictor, changes, used, without):
    row = one(predictor, **changes)
    assert (row["used"], row["without"]) == (used, without)
    assert pd.isna(row["tab_CN"]) == ("table" in without)


def test_coverage_and_the_operating_point_can_be_set(table_model):
    demented = {"plasma": {"ptau217": 0.39}, "measures": {"volume": 0.66}}
    usual = one(Predictor.load(table_model), **demented)
    eager = one(Predictor.load(table_model, coverage=0.999, mci_recall=1), **demented)
    assert (usual["decision"], eager["decision"]) == ("AD", "MCI")
    assert "CN" not in usual["set"] and eager["set"] == "CN or MCI or AD"


def test_someone_unlike_the_cohort_is_flagged(predictor):
    assert one(predictor)["flags"] == ""
    flags = one(predictor, age=30, plasma={"ptau217": 330}, measures={"volume": 70})["flags"]
    assert all(words in flags for words in ("age is 30", "ptau217 is 330", "volume is 70"))


def test_a_scans_limit_flags_few_of_the_cohorts_own_kind():
    random = np.random.default_rng(0)
    cohort, new = (
        pd.DataFrame(random.normal(size=(n, 40)) + random.normal(size=(n, 1))).rename(columns=str)
        for n in (60, 2000)
    )
    cohort["steady"], new["steady"] = np.eye(60)[0], 0
    profile = Profile.of(cohort)
    assert (profile.distances(new) > profile.limit).mean() < 0.02
    assert (profile.distances(new + 5) > profile.limit).mean() > 0.95


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"age": 740}, "age should be between 18 and 120"),
        ({"age": ""}, "age is needed"),
        ({"sex": "1"}, "sex should be one of F, M"),
        ({"subject": "../x"}, "cannot be an id"),
        ({"subject": "=1+1"}, "cannot be an id"),
        ({"plasma": {"ptau271": 1}}, "did you mean 'ptau217'"),
        ({"plasma": {"ptau217": -4}}, "should be at least 0"),
        ({"plasma": {"ptau217": "high"}}, "is not a number"),
        ({"plasma": {"ptau217": float("inf")}}, "is not a number"),
        ({"plasma": {"ptau217": 1, "plasma.pTau217": 2}}, "given twice"),
        ({"t1": "absent.nii"}, "there is no T1 at absent.nii"),
    ],
)
def test_a_bad_value_is_refused(predictor, changes, message):
    with pytest.raises(InputError, match=message):
        one(predictor, **changes)


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n007,74,F,0.33,0.7,2\n",
        "\ufeffSubject ID;Gender;Age;pTau217;Volume;SES\r\n007;female;74;0,33;0,7;2\r\n;;;;;\r\n",
        "ses\tvolume\tplasma_ptau217\tsex\tage\tparticipant_id\n2.0\t.7\t 0.33\tf\t74\t007",
    ],
)
def test_a_manifest_as_people_save_it_gives_the_persons_result(predictor, text):
    row = from_text(predictor, text).table.iloc[0]
    pd.testing.assert_series_equal(row, one(predictor, subject="007"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "lists nobody"),
        ("subject,age\na,70", "no column sex"),
        ("subject,age,sex\na,70,F\nA,71,F", "several rows"),
        ("subject,age,sex\na,70,F\nb,,F", r"age is needed[\s\S]*row 3"),
        ("subject,age,sex,label\na,70,F,FTD", "label should be one of CN, MCI, AD"),
    ],
)
def test_a_bad_manifest_is_refused(predictor, text, message):
    with pytest.raises(InputError, match=message):
        from_text(predictor, text)


def test_a_column_that_is_not_read_is_named(predictor):
    predictions = from_text(predictor, "subject,age,sex,plasma.ptau181\na,70,F,2")
    assert predictions.notes == ["given, but not read by this model: plasma.ptau181"]


def test_labels_make_an_external_validation(table_model, tmp_path):
    people = table_people(120, seed=1).assign(visit="first")
    later = people.head(5).assign(visit="later", age=people["age"] + 1, label="AD")
    pd.concat([later, people]).to_csv("people.csv", index=False)
    words = ["predict", "--model", table_model, "--manifest", "people.csv", "--out", "out"]
    result = alzfuse(*words)
    assert result.exit_code == 0 and "validation on 120 people" in result.output
    assert len(list(tmp_path.glob("out/pages/*.html"))) == 125

    table = read_csv(tmp_path / "out/predictions.csv").iloc[5:]
    macro_f1 = f1_score(table["label"], table["decision"], average="macro")
    summary, figures = (
        read_json(tmp_path / f"out/validation/{name}.json") for name in ("summary", "uncertainty")
    )
    assert summary["fusion"]["macro_f1"] == pytest.approx(macro_f1) and macro_f1 > 0.6
    assert figures["overall"]["macro_f1"] == pytest.approx(macro_f1, abs=1e-6)
    assert min(figures["overall"]["coverage"].values()) > 0.75
    report = (tmp_path / "out/validation/report.html").read_text()
    assert f"<b>fusion</b> (fixed fusion) has a macro-F1 of {macro_f1:.3f}" in report
    assert "Conformal sets" in report and "person-" not in report

    people.head(2).drop(columns="label").to_csv("people.csv", index=False)
    assert alzfuse(*words).exit_code == 0
    assert not (tmp_path / "out/validation").exists()


@given(st.lists(st.sampled_from(["CN", "MCI", "AD", None]), min_size=1, max_size=5))
@example(["CN", "AD"])
@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_few_labels_are_written_without_fault(predictor, labels):
    table_people(5, seed=2).head(len(labels)).assign(label=labels).to_csv("few.csv", index=False)
    predictor.predict_manifest("few.csv").write("out")
    assert Path("out/validation/report.html").exists() == (len(set(labels) - {None}) > 1)


def test_the_command_for_one_person(table_model, predictor, tmp_path):
    person = ["--age", "74", "--sex", "f", "--plasma", "ptau217=0,33", "--subject", "a b"]
    result = alzfuse("predict", "--model", table_model, "--out", "out", *person)
    assert "Made without table measures" in result.output and "research only" in result.output
    written = read_csv(tmp_path / "out/predictions.csv").iloc[0]
    assert list(written[P]) == pytest.approx(list(one(predictor, measures=None)[P]))
    page = (tmp_path / "out/pages/a b.html").read_text()
    assert "Made without table measures" in page and "research only" in page
    assert "Not given: volume, ses." in page
    assert "*" in (tmp_path / "out/.gitignore").read_text().split()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give --age and --sex"),
        (["--study", ".", "--pet-start-minutes", "0"], "timing come from its params"),
        (["--manifest", "predictions.csv", "--age", "70"], "not both"),
        (["--manifest", "predictions.csv"], "would replace the manifest"),
        (["--age", "70", "--sex", "F", "--plasma", "0.3"], "as NAME=VALUE"),
        (["--age", "70", "--sex", "F", "--coverage", "90"], "coverage: should be less than 1"),
        (["--age", "70", "--sex", "F", "--fit", "0", "3"], "no repeat and fold (0, 3)"),
    ],
)
def test_a_bad_command_is_refused(table_model, tmp_path, words, message):
    (tmp_path / "predictions.csv").write_text(HEADER)
    result = alzfuse("predict", "--model", table_model, "--out", ".", *words)
    assert result.exit_code and message in result.output
