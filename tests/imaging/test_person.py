"""`alzfuse.preprocess`, as a Python caller uses it."""

import json
import os
import subprocess
import sys
import tempfile

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel.affines import apply_affine

from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json
from alzfuse.core.process import THREAD_COUNTS
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.io.given import as_file
from alzfuse.imaging.person import FILES, preprocess
from alzfuse.imaging.regions import region_features
from alzfuse.imaging.resample import resample
from alzfuse.imaging.volume import load_volume
from tests.imaging.visits import preprocess_here
from tests.studies import CHECKOUT


@pytest.fixture(scope="module")
def written(raw, tmp_path_factory):
    out = tmp_path_factory.mktemp("person") / "out"
    return preprocess(str(raw / "t1.nii.gz"), raw / "pet.nii.gz", out=str(out)), out


@pytest.fixture
def empty(tmp_path, monkeypatch):
    """The working directory, and the place of temporary files."""
    (folder := tmp_path / "empty").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def in_memory(file):
    image = nib.load(file)
    return nib.Nifti1Image(image.get_fdata(), image.affine)


def test_a_head_that_lies_in_mni152_stays_there(written, raw):
    result, _ = written
    assert result.passed and result.problems == []
    for matrix in (result.t1_to_mni, result.pet_to_t1):
        assert np.abs(matrix - np.eye(4))[:3, :3].max() < 0.04
        assert np.abs(matrix[:3, 3]).max() < 2
    t1, template = result.t1_mni.get_fdata(), load_atlas().template
    pet = load_volume(raw / "pet.nii.gz").moved(result.t1_to_mni)  # it truly lies on the T1
    unmoved = resample(pet, template, where=t1 > 0).data
    suvr, expected = (
        table["suvr"].dropna() for table in (result.regions, region_features(t1, unmoved))
    )
    assert len(suvr) == 122 and np.median(abs(suvr / expected - 1)) < 0.01


def test_the_result_is_what_the_folder_holds(written):
    result, out = written
    assert {file.name for file in out.iterdir()} == {
        *FILES,
        ".alzfuse-preprocess.json",
        ".gitignore",
    }
    for name in ("t1_native", "t1_mni", "mask_mni", "pet_mni"):
        image, stored = getattr(result, name), nib.load(out / f"{name}.nii.gz")
        np.testing.assert_allclose(image.get_fdata(), stored.get_fdata(), rtol=1e-6)
        assert (image.affine == stored.affine).all()
    assert result.pet_to_t1 == pytest.approx(np.loadtxt(out / "pet_to_t1.txt"), abs=1e-8)
    verdict = {"passed": True, "problems": [], "flags": result.flags}
    assert read_json(out / "qc.json") == verdict | result.qc
    pd.testing.assert_frame_equal(result.regions, pd.read_csv(out / "regions.csv"))
    pd.testing.assert_frame_equal(result.anatomy, pd.read_csv(out / "anatomy.csv"))


def test_the_labels_have_freesurfers_numbers_and_sides_and_the_tables_volumes(written):
    result, _ = written
    labels, table = np.asarray(result.labels_native.dataobj), result.anatomy.set_index("region")
    assert list(table) == ["volume_ml", "suvr", "suvr_pvc"] and table["suvr_pvc"].isna().all()
    assert labels.shape == result.t1_native.shape and labels.dtype == np.int16
    for name, number in (
        ("left_hippocampus", 17),
        ("left_entorhinal", 1006),
        ("right_putamen", 51),
    ):
        where = apply_affine(result.labels_native.affine, np.argwhere(labels == number))
        assert len(where) / 1000 == pytest.approx(table.at[name, "volume_ml"], rel=1e-4)
        assert (where[:, 0] < 0).all() == name.startswith("left")
    assert table.at["meta_temporal", "suvr"] > table.at["braak_5_6", "suvr"] > 1.1  # as tau spreads


def test_a_study_gets_the_same_bytes_but_for_the_face(written, raw, tmp_path):
    folders, _ = preprocess_here(
        Cache(tmp_path), "torch", visit=(raw / "t1.nii.gz", raw / "pet.nii.gz")
    )
    result, out = written
    for name in set(FILES) - {"t1_native.nii.gz", "qc.json", "regions.csv", "anatomy.csv"}:
        assert (out / name).read_bytes() == (folders["visit"] / name).read_bytes()
    assert result.qc == read_json(folders["visit"] / "qc.json")
    masked = nib.load(folders["visit"] / "t1_native.nii.gz").get_fdata()
    assert np.count_nonzero(result.t1_native.get_fdata()) > 2 * np.count_nonzero(masked)


@pytest.mark.slow
def test_images_in_memory_give_the_same_and_leave_no_file(written, raw, empty):
    t1, pet = in_memory(raw / "t1.nii.gz"), in_memory(raw / "pet.nii.gz")
    result = preprocess(t1, pet)
    assert not [file for file in empty.rglob("*") if file.is_file()]
    assert t1.get_filename() is None
    assert result.qc == written[0].qc
    np.testing.assert_array_equal(result.pet_mni.get_fdata(), written[0].pet_mni.get_fdata())


@pytest.mark.slow
def test_a_loaded_dynamic_pet_is_timed_by_its_sidecar(written, raw, tmp_path):
    pet = nib.load(raw / "pet.nii.gz")
    frames = pet.get_fdata(dtype=np.float32)[..., None] * np.float32([7, 1, 3])
    nib.save(nib.Nifti1Image(frames, pet.affine), tmp_path / "dynamic.nii")
    times = {"InjectionStart": 0, "FrameTimesStart": [3600, 4800, 5700]}
    (tmp_path / "dynamic.json").write_text(json.dumps(times | {"FrameDuration": [600, 900, 300]}))
    result = preprocess(
        raw / "t1.nii.gz", nib.load(tmp_path / "dynamic.nii"), pet_minutes=(80, 100), warp=None
    )
    assert (result.qc["frames"], result.qc["pet_first_minute"]) == (2, 80)
    weighted = (900 * 1 + 300 * 3) / 1200
    expected = weighted * written[0].qc["reference_uptake"]
    assert result.qc["reference_uptake"] == pytest.approx(expected, rel=0.002)


@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image, nib.Nifti1Pair, nib.MGHImage])
def test_an_image_reaches_the_reader_with_its_exact_values(kind, tmp_path):
    data = np.random.default_rng(0).random((9, 10, 11, 2), np.float32)
    image = kind(data, np.diag([-12.0, 12, 12, 1]))
    image.set_data_dtype(np.int16)  # as the header of the scan that it was derived from may say
    stored = nib.load(as_file(image, "pet", tmp_path / "pet"))
    np.testing.assert_array_equal(stored.get_fdata(), data)
    assert (stored.affine == image.affine).all()
    assert image.get_filename() is None and image.get_data_dtype().itemsize == 2


@pytest.mark.parametrize(
    ("t1", "options", "message"),
    [
        (np.ones((9, 9, 9)), {}, "t1 should be a path, or a NIfTI .* got ndarray"),
        ("absent.nii", {}, r"t1: absent\.nii does not exist"),
        (nib.Nifti1Image(np.ones((9, 9, 9)), None), {}, "the header gives no orientation"),
        (nib.Nifti1Image(np.ones((9, 9, 9), "c8"), np.eye(4)), {}, "colour or complex"),
        ("absent.nii", {"bias": "n3"}, "bias: should be 'n4' or 'fast'"),
        ("absent.nii", {"pet_minutes": (100, 80)}, "a start and a later end"),
    ],
)
@pytest.mark.parametrize("out", [None, "out"])
def test_bad_input_is_named_and_leaves_nothing(t1, options, message, out, empty):
    with pytest.raises(InputError, match=message):
        preprocess(t1, out=out, **options)
    assert not list(empty.iterdir())


@pytest.mark.slow
def test_a_caller_with_many_threads_gets_a_workers_bytes(written, raw, tmp_path):
    code = (
        "import sys; from alzfuse.imaging.person import preprocess as p; p(*sys.argv[1:], out='o')"
    )
    subprocess.run(
        [sys.executable, "-c", code, raw / "t1.nii.gz", raw / "pet.nii.gz"],
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(THREAD_COUNTS, "3") | {"PYTHONPATH": str(CHECKOUT)},
        check=True,
    )
    for name in FILES:
        assert (tmp_path / "o" / name).read_bytes() == (written[1] / name).read_bytes(), name
