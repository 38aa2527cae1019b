"""Preprocessing's steps are cached apart, and the outs carry them all."""

import shutil

import numpy as np
import pytest

from alzfuse.core.cache import Cache
from alzfuse.core.entry import entry_digests, entry_key, entry_parts, intact, publish
from alzfuse.core.files import CODE_ROOT, read_json
from alzfuse.core.imports import follow_imports
from alzfuse.core.keys import Stored
from alzfuse.core.pruning import leftovers, remove
from alzfuse.imaging.anatomy.zones import clear_of_face
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.steps.inputs import StoredT1, T1Input
from alzfuse.imaging.steps.native import FIT_FILE, compute_t1, restore_t1
from alzfuse.imaging.visit import preprocess_visits
from alzfuse.imaging.volume import STORED_STEPS
from tests.imaging.visits import preprocess_here, raw_scan

T1_FILES = ("t1_native.nii.gz", "t1_mni.nii.gz", "mask_mni.nii.gz", "t1_to_mni.txt")
PET_FILES = ("pet_mni.nii.gz", "pet_to_t1.txt")


def work(t1=0, pet=0, pictures=0, visits=0, own=0):
    scans = {"T1 scans": t1, "own regions": own, "PET scans": pet}
    return scans | {"QC pictures": pictures, "visits": visits}


@pytest.fixture(scope="module")
def visits(raw, tmp_path_factory):
    """Three visits with one T1. The last one's PET is cut short."""
    broken = tmp_path_factory.mktemp("broken") / "broken.nii.gz"
    broken.write_bytes((raw / "pet.nii.gz").read_bytes()[:100_000])
    pets = {"first": raw / "pet.nii.gz", "later": raw / "later.nii.gz", "broken": broken}
    return {visit: (raw / "t1.nii.gz", pet) for visit, pet in pets.items()}


@pytest.fixture(scope="module")
def finished(visits, tmp_path_factory):
    cache = Cache(tmp_path_factory.mktemp("cache"))
    return cache, *preprocess_here(cache, **visits)


@pytest.fixture
def cache(finished, tmp_path):
    return Cache(shutil.copytree(finished[0].root, tmp_path / "cache"))


def test_visits_that_share_a_t1_process_it_once(finished):
    _, folders, computed = finished
    assert computed == work(t1=1, pet=3, pictures=3, visits=3)
    first, later = (entry_digests(folders[visit]) for visit in ("first", "later"))
    assert first.keys() >= {*T1_FILES, *PET_FILES, "qc.json", "qc.png"}
    assert all(first[name] == later[name] for name in T1_FILES)
    assert all(first[name] != later[name] for name in (*PET_FILES, "qc.json", "qc.png"))


def test_a_warp_redoes_no_scan(cache, visits):
    folders, computed = preprocess_here(cache, "coarse", first=visits["first"])
    assert computed == work(own=1, pictures=1, visits=1)
    assert read_json(folders["first"] / "qc.json")["warped_by"] == "coarse"


def test_a_bad_pet_fails_its_visit_and_keeps_its_t1(finished):
    folder = finished[1]["broken"]
    numbers = read_json(folder / "qc.json")
    assert numbers["error_in"] == "pet" and "t1_alignment" in numbers
    assert numbers["error"] == "the file is corrupt, cut short or no image"
    assert entry_digests(folder).keys() >= {*T1_FILES, "qc.png"}
    assert not set(PET_FILES) & entry_digests(folder).keys()


def test_a_pulled_clone_recomputes_nothing_and_a_mended_pet_no_t1(finished, visits, tmp_path):
    publish(finished[1]["broken"], tmp_path / "broken")
    publish(finished[1]["first"], tmp_path / "first")
    cache = Cache(tmp_path / "cache")
    assert cache.adopt([tmp_path / "broken"]) == []
    assert preprocess_here(cache, visit=visits["broken"])[1] == work()
    folders, computed = preprocess_here(cache, visit=visits["later"])
    assert computed == work(pet=1, pictures=1, visits=1)
    assert entry_digests(folders["visit"]) == entry_digests(finished[1]["later"])
    assert cache.adopt([tmp_path / "first"]) == []
    assert preprocess_here(cache, visit=visits["first"])[1] == work()


def test_a_damaged_file_redoes_its_own_step_alone(finished, cache, visits):
    before = entry_digests(finished[1]["first"])
    for file in cache.root.glob("*/*/pet_to_t1.txt"):
        file.write_text("edited")
    folders, computed = preprocess_here(cache, first=visits["first"])
    assert computed == work(pet=1, visits=1)
    assert intact(folders["first"]) and entry_digests(folders["first"]) == before


def test_pruning_keeps_a_visits_steps_and_no_others(finished, cache, visits):
    kept = finished[1]["first"]
    remove(leftovers(cache, {entry_key(kept), *entry_parts(kept)}))
    assert len(list(cache.root.glob("*/*/entry.json"))) == 4
    assert preprocess_here(cache, first=visits["first"])[1] == work()


def test_a_visit_whose_step_lacks_memory_is_left_out_and_stops_no_other(cache, visits):
    def run(tasks, what):
        unfinished = {"later"} if what == "PET scans" else set()
        return {visit: cache.run(tasks[visit]) for visit in tasks.keys() - unfinished}

    scans = {v: {"t1": raw_scan(t1), "pet": raw_scan(pet)} for v, (t1, pet) in visits.items()}
    assert list(preprocess_visits(scans, PreprocessSettings(), run)) == ["first", "broken"]


def test_the_restored_t1_is_the_processed_one(finished, raw):
    folder, source = (
        finished[1]["first"],
        T1Input(raw_scan(raw / "t1.nii.gz"), PreprocessSettings()),
    )
    assert (folder / FIT_FILE).stat().st_size < 200_000
    restored, computed = restore_t1(StoredT1(source, Stored(folder, ""))), compute_t1(source)
    for name in ("head", "brain"):
        np.testing.assert_array_equal(getattr(restored, name).data, getattr(computed, name).data)
        assert (getattr(restored, name).affine == getattr(computed, name).affine).all()
    step = np.quantile(computed.mni.data[computed.mask_mni], 0.99) / STORED_STEPS
    np.testing.assert_allclose(restored.mni.data, computed.mni.data, atol=1.1 * step)
    assert (restored.mni.affine == computed.mni.affine).all()
    for name in ("mask", "mask_mni", "to_mni"):
        np.testing.assert_array_equal(getattr(restored, name), getattr(computed, name))
    assert restored.numbers == computed.numbers


def test_the_neck_and_the_skulls_base_are_clear_of_the_face():
    cord, petrous_bone, sphenoid = (0, -50, -85), (-56, -25, -45), (5, 28, -36)
    nose, eye, cheek, ear = (0, 90, -50), (33, 62, -37), (-62, 30, -60), (82, -20, -45)
    assert clear_of_face(np.array([cord, petrous_bone, sphenoid])).all()
    assert not clear_of_face(np.array([nose, eye, cheek, ear])).any()


def test_the_t1_step_runs_no_code_of_the_pet_or_the_picture():
    sources = follow_imports("alzfuse.imaging.steps.t1", CODE_ROOT, "alzfuse".__eq__).files.values()
    files = {file.as_posix().partition("/imaging/")[2] for file in sources}
    assert "anatomy/t1.py" in files
    assert not [f for f in files if any(word in f for word in ("pet", "picture", "rigid"))]
