"""Conversion, and A/T/N with missing scans, from a synthetic ADNI download through DVC."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from alzfuse import Predictor, Study
from alzfuse.cohort.cohort import Cohort
from alzfuse.simulate.head import amyloid_load
from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings
from tests.studies import commit, editing_params, run, stages_run

pytestmark = pytest.mark.slow


def synthetic_people(study):
    return {each.ptid: each for each in make_people(SyntheticSettings(**study.params["synthetic"]))}


def test_an_experiment_asks_for_conversion_and_finds_the_converters(tmp_path):
    run(tmp_path, "alzfuse", "init", folder := tmp_path / "study", "--preset", "demo")
    with editing_params(folder) as params:
        params["synthetic"]["subjects"] = 144
        params["branches"].update(mri={"model": "voxel", "modality": "t1"}, pet=None, hier=None)
        params["fusion"] = {"w_tab": 0.7, "w_mri": 0.3}
    run(folder, "dvc", "repro")
    commit(folder)
    question = ["target.among=[MCI]", "target.converts_to=AD", "target.within_months=36"]
    output = run(folder, "dvc", "exp", "run", *(word for each in question for word in ("-S", each)))
    assert not {"simulate", "ingest", "preprocess"} & set(stages_run(output))

    study, planted = Study(folder), {}
    for name, person in synthetic_people(study).items():
        days, stages = np.transpose(person.clinical.follow_up or [(0, 1)])
        if person.stage == 1 and (stages[days < 1111] == 2).any():
            planted[name] = "converter"
        elif person.stage == 1 and days.max() > 1080:
            planted[name] = "stable"
    assert study.cohort["label"].to_dict() == planted
    assert json.loads((folder / "metrics/summary.json").read_text())["fusion"]["auc"] > 0.75


@pytest.fixture(scope="module")
def partial(tmp_path_factory):
    """A third have no tau PET, and everyone has an amyloid PET."""
    folder = tmp_path_factory.mktemp("partial") / "study"
    run(folder.parent, "alzfuse", "init", folder, "--preset", "demo")
    with editing_params(folder) as params:
        params["synthetic"].update(subjects=48, without_pet=0.33, amyloid=True)
        params["data"].update(optional=["pet"], pets={"amyloid": {"tracer": "AV45"}})
        params["data"]["inputs"] = ["apoe4", "education"]
        params["folds"].update(k=2, inner=2)
        for name in ("mri", "pet", "hier"):
            params["branches"][name]["training"].update(epochs=3, least_epochs=1)
        params["baselines"]["amyloid"] = {
            "model": "logistic",
            "features": ["amyloid.macro_amyloid_composite.suvr"],
        }
    run(folder, "dvc", "repro")
    return Study(folder)


def test_everyone_stays_and_only_pet_branches_pass_over_those_without(partial):
    people, table = synthetic_people(partial), partial.predictions
    assert set(partial.cohort.index) == set(people)
    unscored = table[table["decision"] == "not scored"].groupby("model")["subject"].agg(set)
    lacking = {name for name, person in people.items() if not person.has_tau_pet}
    assert unscored.to_dict() == {"pet": lacking, "hier": lacking}


def test_amyloid_suvr_follows_what_was_planted(partial):
    measured = partial.features["amyloid.macro_amyloid_composite.suvr"]
    people = synthetic_people(partial)
    planted = [amyloid_load(people[name].amyloid_pet) for name in measured.index]
    assert np.corrcoef(measured, planted)[0, 1] > 0.9


def test_the_audit_tests_having_pet(partial):
    output = run(partial.path, "alzfuse", "audit")
    assert re.search(r"availability of scans: AUC 0\.\d+", output)


@pytest.mark.parametrize("has_pet", [True, False])
def test_raw_scans_give_the_stored_fusion(partial, has_pet, tmp_path):
    cohort = Cohort.load(partial.path / "data/cohort")
    visits = cohort.visits.drop_duplicates("subject", keep=False).dropna(subset="plasma.ptau217")
    visit = next(v for _, v in visits.iterrows() if ("pet" in cohort.scans[v["visit"]]) == has_pet)
    row = visit[["subject", "age", "sex", *cohort.description.inputs]].to_dict()
    for kind, scan in cohort.scans[visit["visit"]].items():
        row[kind] = partial.path / "data/synthetic" / scan.files[0]
    pd.DataFrame([row]).to_csv(tmp_path / "new.csv", index=False)
    table = partial.predictions.set_index(["model", "subject"])
    stored = table.loc["fusion", visit["subject"]]
    partial.export(tmp_path / "model")
    predictor = Predictor.load(tmp_path / "model", fits=[(stored["repeat"], stored["fold"])])
    answer = predictor.predict_manifest(tmp_path / "new.csv", out=tmp_path / "out").table.iloc[0]
    columns = ["p_CN", "p_MCI", "p_AD"]
    assert list(answer[columns]) == pytest.approx(list(stored[columns]), abs=1e-9)
    page = (tmp_path / f"out/pages/{visit['subject']}.html").read_text()
    assert "<h3>Amyloid" in page and ("<h3>Tau" in page) == has_pet
