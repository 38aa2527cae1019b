"""From a study with all four branches to its export, and from raw scans to a page."""

import re
from contextlib import chdir
from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from alzfuse import Study
from alzfuse.cohort.cohort import Cohort
from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_csv
from alzfuse.deploy.page import person_page
from alzfuse.deploy.people import read_person
from alzfuse.deploy.predictor import Predictor
from alzfuse.deploy.scans import preprocess
from alzfuse.evaluation.predictions import read_predictions
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.anatomy.t1 import T88_VOXEL_TO_MNI
from alzfuse.imaging.resample import resample
from alzfuse.imaging.volume import Volume
from tests.deploy.conftest import alzfuse
from tests.studies import copy_study, editing_params

CLASSES = ("CN", "MCI", "AD")


@pytest.fixture(scope="module")
def model(small_study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "model"
    with chdir(small_study):
        result = alzfuse("export", folder)
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture(scope="module")
def person(small_study):
    """Someone with plasma and one visit."""
    cohort = Cohort.load(small_study / "data/cohort")
    visit = cohort.visits.drop_duplicates("subject", keep=False).dropna(subset="plasma.ptau217")
    visit = visit.iloc[-1]
    scans = cohort.scans[visit["visit"]].items()
    return {
        **visit[["subject", "age", "sex"]],
        "plasma": visit[list(cohort.description.inputs)].to_dict(),
        **{kind: small_study / "data/synthetic" / scan.files[0] for kind, scan in scans},
    }


@pytest.fixture(scope="module")
def stored(small_study, person):
    def row(model, without=None):
        group = "withheld" if without else "fusion" if model == "fusion" else "branches"
        table = read_predictions(small_study / "data/predictions" / f"{group}.csv")
        table = table[table["without"] == without] if without else table
        return table[(table["model"] == model) & (table["subject"] == person["subject"])].iloc[0]

    return row


@pytest.fixture(scope="module")
def predictor(model, stored, tmp_path_factory):
    """The fold that held the person out, with a cache that knows nothing of the study."""
    fit = tuple(stored("fusion")[["repeat", "fold"]])
    return Predictor.load(model, fits=[fit], cache=tmp_path_factory.mktemp("cache"))


def assert_agrees(row, prefix, stored):
    expected = [stored[f"p_{name}"] for name in CLASSES]
    assert [row[f"{prefix}_{name}"] for name in CLASSES] == pytest.approx(expected, abs=1e-9)


def test_raw_scans_give_the_folds_stored_probabilities(predictor, person, stored):
    row = predictor.predict_person(**person).table.iloc[0]
    assert_agrees(row, "p", stored("fusion"))
    for branch in ("tab", "mri", "pet", "hier"):
        assert_agrees(row, branch, stored(branch))
    assert row["decision"] == stored("fusion")["decision"]


def test_without_plasma_they_give_those_that_it_was_calibrated_on(predictor, person, stored):
    row = predictor.predict_person(**person | {"plasma": None}).table.iloc[0]
    assert row["without"] == "plasma"
    for branch in ("tab", "hier"):
        assert_agrees(row, branch, stored(branch, "plasma"))


def test_without_pet_the_branch_that_can_run_does(predictor, person, stored):
    predictions = predictor.predict_person(**person | {"pet": None})
    assert_agrees(predictions.table.iloc[0], "p", stored("mri"))
    page = person_page(predictions, person["subject"])
    assert "Made without PET and plasma" in page and page.count("Did not run") == 3
    assert "Plasma was given, but" in page
    assert "<h3>Atrophy" in page and "<h3>Tau" not in page


@pytest.mark.slow
def test_a_validation_on_scans_runs_the_baselines_that_read_them(model, small_study, tmp_path):
    study = Study(copy_study(small_study, tmp_path / "study"))  # whose cache has the scans
    found = study.validate(Predictor.load(model, fits=[(0, 0)]))
    visit_of = {subject: visit for visit, subject in found.visits["subject"].items()}
    rows = read_predictions(small_study / "data/predictions/baselines.csv").query("fold == 0")
    for name in ("age_sex", "biomarkers", "voxels"):
        own = rows[rows["model"] == name]
        votes = [found.baselines[name][visit_of[each]].probabilities for each in own["subject"]]
        assert len(votes) == 9
        expected = own[[f"p_{each}" for each in CLASSES]].to_numpy()
        assert np.array(votes) == pytest.approx(expected, abs=1e-6)


def test_regions_are_set_against_the_normal_group(predictor, person, small_study):
    features = read_csv(small_study / "data/features.csv").set_index("subject")
    labels = Cohort.load(small_study / "data/cohort").subjects().set_index("subject")["label"]
    suvr = features["pet.macro_meta_temporal.suvr"]
    z = (suvr[person["subject"]] - suvr[labels == "CN"].mean()) / suvr[labels == "CN"].std()
    predictions = predictor.predict_person(**person)
    regions = predictions.regions.set_index(["modality", "region"])
    assert regions.at[("pet", "macro_meta_temporal"), "z"] == pytest.approx(z, abs=1e-3)
    page = person_page(predictions, person["subject"])
    assert re.search(rf'Meta temporal.*\n.*"number z">{z:z.1f}<', page)
    assert "data:image/png;base64,iVBOR" in page and "synthetic cohort" in page


def test_the_export_names_nobody(model, small_study):
    content = b"".join(file.read_bytes() for file in model.rglob("*") if file.is_file())
    subjects = read_csv(small_study / "data/features.csv")["subject"]
    assert not [name for name in (*subjects, str(small_study)) if name.encode() in content]


def test_a_scan_that_fails_qc_gets_no_prediction(predictor, person):
    model = predictor.folder.contents
    qc = model.qc.model_copy(update={"limits": {"t1_alignment": (0.9999, None)}})
    strict = replace(predictor.folder, contents=model.model_copy(update={"qc": qc}))
    predictions = replace(predictor, folder=strict).predict_person(**person)
    row = predictions.table.iloc[0]
    assert row["refused"] == "the T1 does not fit the template"
    assert row.filter(regex="decision|set|severity|_CN").isna().all()
    page = person_page(predictions, person["subject"])
    assert "Scan quality: failed" in page and "Probabilities" not in page


def test_a_bad_row_stops_only_itself(model, predictor, person, tmp_path):
    (tmp_path / "<b>.nii").write_text("no image")
    rows = pd.DataFrame({"subject": ["good", "corrupt", "scanless", "twin"], "age": 70, "sex": "F"})
    rows["t1"] = [person["t1"], "<b>.nii", None, person["t1"]]
    rows.to_csv(tmp_path / "people.csv", index=False)
    files = ["--manifest", tmp_path / "people.csv", "--out", tmp_path, "--cache", predictor.cache]
    result = alzfuse("predict", "--model", model, *files)
    assert result.exit_code == 1 and "2 of 4 got no prediction" in result.output
    table = read_csv(tmp_path / "predictions.csv").set_index("subject")
    assert list(table["decision"].notna()) == [True, False, False, True]
    assert "corrupt" in table.at["corrupt", "refused"]
    assert "mri needs T1" in table.at["scanless", "refused"]
    assert "the very same scan" in table.at["twin", "flags"]
    assert "&lt;b&gt;.nii" in (tmp_path / "pages/corrupt.html").read_text()


def test_one_image_as_both_t1_and_pet_is_refused(predictor, person):
    row = predictor.predict_person(**person | {"pet": person["t1"]}).table.iloc[0]
    assert row["refused"].startswith("the T1 and the PET are the very same image")


def test_with_nothing_that_a_branch_can_run_on_it_says_what_is_needed(predictor, person):
    with pytest.raises(InputError, match="mri needs T1; pet needs T1"):
        predictor.predict_person(**person | {"t1": None})


@pytest.mark.parametrize(
    ("in_study", "problems", "flags"),
    [
        (0.5, [], []),
        (
            None,
            [
                "the T1 covers far less than the cohort's do",
                "this T1 is pre-aligned, so it has no own regions. Give the raw T1",
            ],
            ["this T1 is an OASIS T88 volume, and the study's were not"],
        ),
        (0.9, ["the T1 covers far less than the cohort's do"], []),
        (0.2, [], ["the T1 covers far more of the brain than the study's did"]),
    ],
)
def test_a_t88_volume_is_judged_against_the_studys(predictor, in_study, problems, flags):
    path = predictor.cache / "OAS1_9999_MR1_mpr_n4_anon_111_t88_masked_gfc.img"
    if not path.exists():
        grid = Volume(np.zeros((176, 208, 176), np.float32), T88_VOXEL_TO_MNI)
        half = resample(load_atlas().template, grid).data.copy()
        half[88:] = 0
        nib.AnalyzeImage(half, None).to_filename(path)
    origin = predictor.model.origin.model_copy(update={"aligned_coverage": in_study})
    model = predictor.model.model_copy(update={"origin": origin})
    people = read_person({"subject": "a", "age": 70, "sex": "F"}, [], {"t1": path}, model)
    _, quality = preprocess(people, ["a"], model, Cache(predictor.cache))
    assert (quality["a"].problems, quality["a"].flags) == (problems, flags)


def test_export_refuses_a_study_whose_params_have_moved_on(small_study, tmp_path):
    copy_study(small_study, tmp_path / "study")
    with editing_params(tmp_path / "study") as params:
        params["preprocess"]["register"] = "ants"
    with chdir(tmp_path / "study"):
        result = alzfuse("export", "model")
    assert "out of date: preprocess" in result.output and not (tmp_path / "study/model").exists()
