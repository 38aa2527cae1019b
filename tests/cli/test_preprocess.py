import tarfile

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from alzfuse import Study
from alzfuse.core.files import read_json
from alzfuse.core.output_folder import OutputFolder
from alzfuse.imaging import person
from tests.studies import run

FILES = {
    "t1_mni.nii.gz",
    "mask_mni.nii.gz",
    "t1_to_mni.txt",
    "t1_native.nii.gz",
    "regions.csv",
    "anatomy.csv",
    "labels_native.nii.gz",
    "qc.json",
    "qc.png",
    ".alzfuse-preprocess.json",
    ".gitignore",
}


def test_one_person_gives_the_bytes_that_the_study_got(small_study, tmp_path):
    visit, scans = next(iter(read_json(small_study / "data/ingested/scans.json").items()))
    t1, pet = (small_study / "data/synthetic" / scans[kind]["files"][0] for kind in ("t1", "pet"))
    assert "QC passed" in run(
        tmp_path,
        "alzfuse",
        "preprocess",
        "--t1",
        t1,
        "--pet",
        pet,
        "--out",
        "out",
        "--warp",
        "coarse",
        "--pet-fwhm",
        6,
    )
    out = tmp_path / "out"
    assert {file.name for file in out.iterdir()} == FILES | {"pet_mni.nii.gz", "pet_to_t1.txt"}
    for name in ("t1_mni.nii.gz", "pet_mni.nii.gz", "t1_to_mni.txt", "pet_to_t1.txt", "qc.png"):
        assert (out / name).read_bytes() == (
            small_study / "data/preprocessed" / visit / name
        ).read_bytes()
    row = Study(small_study).features[Study(small_study).cohort["visit"] == visit].iloc[0]
    own = pd.read_csv(out / "anatomy.csv").set_index("region").loc["meta_temporal"]
    names = [
        "mri.meta_temporal.volume_ml",
        "pet.meta_temporal.suvr_native",
        "pet.meta_temporal.suvr_pvc",
    ]
    assert own.tolist() == row[names].tolist()
    mask, image = (nib.load(out / f"{name}_mni.nii.gz") for name in ("mask", "pet"))
    assert (mask.shape, mask.get_data_dtype()) == ((182, 218, 182), np.uint8)
    assert not image.get_fdata()[mask.get_fdata() == 0].any()
    assert pd.read_csv(out / "regions.csv")["modality"].value_counts().to_dict() == {
        "mri": 122,
        "pet": 122,
    }


@pytest.mark.slow
def test_a_real_dicom_series_goes_through_and_an_earlier_pet_does_not_stay(real_data, tmp_path):
    with tarfile.open(real_data / "t1/studyforrest_dicom.tar.xz") as archive:
        archive.extractall(tmp_path / "dicom", filter="data")
    with OutputFolder(tmp_path / "out", "preprocess", person.FILES).writing() as earlier:
        (earlier / "pet_mni.nii.gz").touch()
    run(tmp_path, "git", "init")
    run(tmp_path, "alzfuse", "preprocess", "--t1", "dicom", "--out", "out")
    assert not run(tmp_path, "git", "status", "--porcelain", "out")
    assert {file.name for file in (tmp_path / "out").iterdir()} == FILES
    assert read_json(tmp_path / "out/qc.json")["t1_fit"] > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "corrupt, cut short or no image"),
        (("--register", "spm"), "register: should be 'torch'"),
    ],
)
def test_bad_input_is_a_message_and_writes_nothing(options, message, tmp_path):
    (tmp_path / "t1.nii").write_text("text")
    assert message in run(
        tmp_path, "alzfuse", "preprocess", "--t1", "t1.nii", "--out", "out", *options, check=False
    )
    assert not (tmp_path / "out").exists()


def test_an_earlier_result_that_is_now_the_input_is_kept(tmp_path):
    with OutputFolder(tmp_path / "out", "preprocess", person.FILES).writing() as earlier:
        (earlier / "t1_native.nii.gz").write_text("a scan")
    words = ("preprocess", "--t1", "out/t1_native.nii.gz", "--out", "out")
    assert "would replace a scan" in run(tmp_path, "alzfuse", *words, check=False)
