import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json
from alzfuse.simulate.download import ensure_download
from alzfuse.simulate.people import make_people
from alzfuse.simulate.settings import SyntheticSettings
from tests.imaging.test_registration import error_mm


def people(**settings):
    return pd.DataFrame(map(vars, make_people(SyntheticSettings(**settings))))


def test_mci_overlaps_both_neighbours_and_a_fifth_lack_plasma():
    cohort = people(subjects=900)
    for pair in ((0, 1), (1, 2)):
        both = cohort[cohort["stage"].isin(pair)]
        assert 0.85 < roc_auc_score(both["stage"], both["tau"]) < 0.98
    assert cohort["plasma"].isna().groupby(cohort["stage"]).mean().tolist() == pytest.approx(
        [0.2] * 3, abs=0.06
    )


def test_without_an_effect_nothing_follows_the_stage():
    cohort = people(subjects=3000, effect=0)
    cohort["age"] = (
        pd.to_datetime(cohort["visits"].str[0]) - pd.to_datetime(cohort["born"])
    ).dt.days
    cohort["ptau"] = cohort["plasma"].str[0]
    assert (
        cohort[["tau", "atrophy", "age", "female", "ptau"]].corrwith(cohort["stage"]).abs().max()
        < 0.06
    )


def test_a_larger_cohort_starts_with_the_smaller_one():
    pd.testing.assert_frame_equal(people(subjects=13)[:12], people(subjects=12))


def test_a_folder_of_someone_elses_is_left_alone(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/DXSUM_01Jan2026.csv").write_text("real")
    (tmp_path / "link").symlink_to(tmp_path / "empty")
    for name in ("theirs", "link"):
        with pytest.raises(InputError, match="not a synthetic cohort"):
            ensure_download(tmp_path / name, SyntheticSettings(), tmp_path / "cache")
    assert [file.read_text() for file in (tmp_path / "theirs").iterdir()] == ["real"]


def test_the_pipeline_recovers_every_true_transform(small_study):
    visits = pd.read_csv(small_study / "data/cohort/visits.csv")
    for subject, rows in visits.groupby("subject"):
        truths = read_json(small_study / f"data/synthetic/.truth/{subject}.json")
        for visit, truth in zip(rows["visit"], truths, strict=True):
            folder, to_mni = small_study / "data/preprocessed" / visit, np.array(truth["t1_to_mni"])
            # Each head is also warped by about 2 mm, which no affine undoes.
            assert error_mm(np.loadtxt(folder / "t1_to_mni.txt"), to_mni) < 3
            assert (
                error_mm(to_mni @ np.loadtxt(folder / "pet_to_t1.txt"), to_mni @ truth["pet_to_t1"])
                < 1.5
            )
    assert visits["subject"].nunique() == 18 < len(visits)


def test_the_download_varies_as_real_ones_do_and_says_that_it_is_synthetic(small_study):
    images = [nib.load(file) for file in (small_study / "data/synthetic").rglob("*.nii")]
    assert len({nib.aff2axcodes(image.affine) for image in images}) >= 4
    assert {image.ndim for image in images} == {3, 4}
    assert {image.header["descrip"].item() for image in images} == {b"synthetic"}
    assert read_json(small_study / "metrics/cohort.json")["synthetic"]
