"""External validation on another study, with baselines and harmonisation."""

import os
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest

import alzfuse
from alzfuse.cohort.cohort import Cohort, Description
from alzfuse.core import fingerprint
from alzfuse.core.files import read_csv, read_json, write_csv, write_json
from alzfuse.deploy.other_study import conflicts
from alzfuse.evaluation.predictions import read_predictions
from alzfuse.study import export
from alzfuse.study.folder import BASELINES, BRANCHES, StudyFolder
from alzfuse.study.pin import write_pin
from alzfuse.study.stamps import write_stamps
from stages import features, folds, ingest, preprocess, train, uncertainty
from tests.deploy.conftest import PARAMS, table_people
from tests.deploy.conftest import alzfuse as command
from tests.table_study import logistic

P = ["p_CN", "p_MCI", "p_AD"]
OURS = PARAMS | {
    "branches": {
        "tab": logistic("volume", "plasma.ptau217") | {"harmonise": "combat"},
        "mri": logistic("plasma.ptau217") | {"adjust_for": ["age"]},
    },
    "baselines": {
        "age_sex": logistic("age", "sex"),
        "tab": logistic("ses"),
        "svm": {"model": "sklearn", "estimator": "sklearn.svm.SVC", "features": ["age"]},
    },
}


def study_of(folder, people, **params):
    study = StudyFolder(folder)
    write_json(study.params_file, OURS | params)
    write_csv(study.raw / "manifest.csv", people)
    return study


def at_sites(count, seed):
    people = table_people(count, seed).assign(site=np.resize(["North", "South"], count))
    return people.assign(volume=people["volume"] + 0.02 * (people["site"] == "North"))


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    study = study_of(tmp_path_factory.mktemp("ours"), at_sites(120, seed=0))
    write_pin(study.pin)
    write_stamps(study)
    for stage in (ingest, preprocess, features, folds):
        stage.main(study)
    for group in (BRANCHES, BASELINES):
        train.main(study, group)
    uncertainty.main(study)
    with chdir(study.root), pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "refuse_stale", lambda *_: None)  # there is no DVC here to ask
        assert "Left out the baseline svm" in command("export", "model").output
    return study


@pytest.fixture(scope="module")
def predictor(ours, tmp_path_factory):
    return alzfuse.Predictor.load(ours.root / "model", cache=tmp_path_factory.mktemp("cache"))


def test_a_folds_corrections_and_baselines_give_its_stored_predictions(ours):
    predictor = alzfuse.Predictor.load(ours.root / "model", fits=[(1, 2)])
    found = predictor.predict_manifest(ours.raw / "manifest.csv")
    stored = read_predictions(ours.predictions_file("uncertainty")).query("repeat == 1 & fold == 2")
    table = found.table.set_index("subject").loc[stored["subject"]]
    assert table[P].to_numpy() == pytest.approx(stored[P].to_numpy(), abs=1e-9)
    assert not table["flags"].str.contains("harmonised").any()
    rows = read_predictions(ours.predictions_file(BASELINES))
    rows = rows.query("repeat == 1 & fold == 2 & model == 'age_sex'")
    votes = [found.baselines["age_sex"][subject].probabilities for subject in rows["subject"]]
    assert np.array(votes) == pytest.approx(rows[P].to_numpy(), abs=1e-9)


def test_someone_from_a_new_site_or_none_is_flagged_and_left_as_they_are(predictor):
    person = {"age": 74, "sex": "F", "plasma": {"ptau217": 0.33}, "measures": {"volume": 0.7}}
    north, new, none = (
        predictor.predict_person(**person, site=site).table.iloc[0] for site in ("north", "X", None)
    )
    assert "not harmonised" in new["flags"] and "not harmonised" in none["flags"]
    assert not north["flags"]
    assert new["tab_AD"] == none["tab_AD"] < north["tab_AD"]


def test_another_study_is_read_by_its_own_params_and_the_fusion_beats_age_and_sex(ours, tmp_path):
    people = at_sites(150, seed=5).rename(columns={"label": "Group"})
    people["Group"] = people["Group"].map({"CN": 1, "MCI": 2, "AD": 3})
    data = PARAMS["data"] | {"labels": {1: "CN", 2: "MCI", 3: "AD"}}
    other = study_of(tmp_path / "other", people, data=data)
    (other.data / "exclude.csv").write_text("subject\nperson-0000\n")
    arguments = ("--model", ours.root / "model", "--study", other.root, "--out", tmp_path / "out")
    result = command("predict", *arguments)
    assert result.exit_code == 0, result.output
    assert len(read_csv(tmp_path / "out/predictions.csv")) == 149
    statistics = read_json(tmp_path / "out/validation/statistics.json")
    verdicts = {each["against"]: each["verdict"] for each in statistics["comparisons"]["external"]}
    assert verdicts == {"age_sex": "better", "baselines.tab": "better"}
    page = (tmp_path / "out/validation/report.html").read_text()
    for said in ("plasma assay is not recorded", "These are new to it"):
        assert said in page and said in result.output
    assert "Does it beat the baseline age_sex?" in page


def test_lacking_inputs_and_classes_are_named_and_a_crippled_baseline_does_not_run(
    predictor, tmp_path
):
    people = at_sites(60, seed=6).drop(columns=["ses", "volume"])
    target = {"classes": ["CN", "AD"]}
    study_of(tmp_path, people, data={"format": "manifest"}, target=target)
    found = alzfuse.Study(tmp_path).validate(predictor, out=tmp_path / "out")
    assert list(found.baselines) == ["age_sex"]
    assert "This study has no volume, which the model can use." in found.differences
    assert "These people lack inputs of the baseline tab." in found.differences
    assert (tmp_path / "out/validation/report.html").exists()


def test_a_read_only_study_gives_the_same_predictions_and_is_not_written_to(
    ours, tmp_path, monkeypatch
):
    study_of(tmp_path, at_sites(30, seed=7))
    study, predictor = alzfuse.Study(tmp_path), alzfuse.Predictor.load(ours.root / "model")
    before, access = set(tmp_path.rglob("*")), os.access
    monkeypatch.setattr(fingerprint, "SETTLED_SECONDS", 0)  # so that its digests would be stored
    with monkeypatch.context() as patch:  # root may write whatever a folder's mode is
        patch.setattr(
            os, "access", lambda at, mode: access(at, mode) and f"{tmp_path}/" not in f"{at}/"
        )
        found = study.validate(predictor)
    assert set(tmp_path.rglob("*")) == before
    assert found.table.equals(study.validate(predictor).table)
    assert set(tmp_path.rglob("*")) > before


def test_a_class_that_the_model_lacks_is_refused(predictor, tmp_path):
    target = {"classes": ["CN", "ill"], "labels": {"MCI": "ill", "AD": "ill"}}
    study_of(tmp_path, at_sites(60, seed=6), target=target)
    with pytest.raises(alzfuse.InputError, match="this study also has ill"):
        alzfuse.Study(tmp_path).validate(predictor)


def test_an_input_that_the_other_studys_classes_are_made_from_is_refused(predictor, tmp_path):
    target = {"column": "volume", "classes": ["AD", "CN"], "cuts": [0.73]}
    study_of(tmp_path, at_sites(60, seed=6), target=target)
    with pytest.raises(alzfuse.InputError, match="reads volume, which this study's target bars"):
        alzfuse.Study(tmp_path).validate(predictor)


def test_another_assay_is_a_conflict_only_where_plasma_is_shared(predictor):
    origin = predictor.model.origin.model_copy(update={"acquisition": {"plasma_assay": "upenn"}})
    model = predictor.model.model_copy(update={"origin": origin})
    facts = Description(format="adni", classes=model.classes, inputs=("plasma.ptau217",))
    cohort = Cohort(facts, None)
    assert conflicts(model, cohort, {"plasma_assay": "c2n"}) == [
        "The plasma assay is c2n here, and was upenn in the model's study."
    ]
    assert not conflicts(model, cohort, {"plasma_assay": "upenn"})
    without = replace(cohort, description=facts.model_copy(update={"inputs": ()}))
    assert not conflicts(model, without, {"plasma_assay": "c2n"})
