"""What a study keeps of a visit: no face, and no verdict that came from a passing failure."""

import resource
from contextlib import contextmanager

import nibabel as nib
import numpy as np
import pytest
from PIL import Image

from alzfuse.core.cache import Cache
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json
from alzfuse.core.memory import OutOfMemoryError
from alzfuse.imaging.anatomy import t1
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.engines import ants
from alzfuse.imaging.engines.deepbet import extract_brain
from alzfuse.imaging.engines.programs import run_program
from alzfuse.imaging.pet.native import load_native_pet
from alzfuse.imaging.qc.picture import MNI_MIDDLE, SIDE
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.resample import regrid
from alzfuse.imaging.steps.native import FIT_FILE
from alzfuse.imaging.steps.t1 import NOT_LOCATED
from alzfuse.imaging.volume import load_volume
from tests.core.work import spare_memory
from tests.imaging.visits import preprocess_here


def on_face(points):
    return (points[:, 1] > 45) & (points[:, 2] < -50)


def test_no_file_of_a_visit_holds_the_face(raw, tmp_path):
    for file in raw.iterdir():
        scan = load_volume(file)
        assert on_face(scan.points(scan.data > 0.3)).sum() > 1000
    entry = preprocess_here(Cache(tmp_path), "coarse", a=(raw / "t1.nii.gz", raw / "pet.nii.gz"))[
        0
    ]["a"]
    assert {file.name for file in tmp_path.glob("*/*/*")} == {file.name for file in entry.iterdir()}
    assert judge(read_json(entry / "qc.json"), QcSettings()).problems == []
    volumes = list(map(load_volume, entry.glob("*.nii.gz")))
    assert len(volumes) == 6
    for volume in (*volumes, load_native_pet(entry / "pet_native.npz")):
        filled = np.nan_to_num(volume.data) != 0
        assert filled.sum() * volume.spacing.prod() > 1_200_000
        assert not on_face(volume.points(filled)).any()

    head = load_volume(entry / "t1_native.nii.gz")
    mask = np.unpackbits(np.load(entry / FIT_FILE)["mask"])[: head.data.size]
    assert mask.sum() > 1_500_000
    assert not on_face(head.points(mask.reshape(head.data.shape))).any()

    # The first panel of each row is the midline, with the nose to the right.
    picture = np.asarray(Image.open(entry / "qc.png"))
    _, y, z = MNI_MIDDLE
    for panel in (picture[:SIDE, :SIDE], picture[SIDE : 2 * SIDE, :SIDE]):
        assert not panel[SIDE // 2 + z + 50 :, SIDE // 2 - y + 45 :].any()
        assert panel[SIDE // 2].any(axis=1).sum() > 175
    outline = np.flatnonzero((picture[SIDE // 2, :SIDE] == (252, 220, 0)).all(1))
    assert picture[SIDE // 2, [outline[0] - 3, outline[-1] + 3]].any(axis=1).all()


def test_a_mask_that_reaches_the_face_is_not_stored(raw, tmp_path, monkeypatch):
    def with_nose(head):
        nose = np.linalg.norm(head.points(np.ones(head.data.shape)) - (0, 75, -55), axis=1) < 8
        return extract_brain(head) | nose.reshape(head.data.shape)

    monkeypatch.setitem(t1.EXTRACTORS, "deepbet", with_nose)
    entry = preprocess_here(Cache(tmp_path), a=(raw / "t1.nii.gz", raw / "pet.nii.gz"))[0]["a"]
    assert judge(read_json(entry / "qc.json"), QcSettings()).problems == []
    assert (entry / "pet_mni.nii.gz").exists() and not list(tmp_path.rglob(FIT_FILE))


@pytest.mark.slow
def test_a_mask_of_the_whole_head_leaves_no_volume(raw, tmp_path, monkeypatch):
    monkeypatch.setitem(t1.EXTRACTORS, "deepbet", lambda head: regrid(head, 1, 8).data > 0.15)
    entry = preprocess_here(Cache(tmp_path), a=(raw / "t1.nii.gz", raw / "pet.nii.gz"))[0]["a"]
    records = {"entry.json", "parts.json", "t1.json", "qc.json"}
    assert {file.name for file in tmp_path.glob("*/*/*")} == {*records, "qc.png"}
    lifted = QcSettings(limits={"t1_alignment": (None, None)})
    assert NOT_LOCATED["error"] in judge(read_json(entry / "qc.json"), lifted).problems


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_ants_on_a_full_disk_gives_no_verdict_on_the_scan():
    brain = regrid(load_atlas().template, 8)
    ants.register(brain, brain, rigid=True)
    with pytest.raises(InputError, match="ANTs failed") as raised, full_disk():
        ants.register(brain, brain, rigid=True)
    assert raised.type is InputError


def test_a_killed_program_counts_as_a_lack_of_memory():
    with pytest.raises(MemoryError):
        run_program("sh", "-c", "kill -9 $$")


def save_vast_scan(path):
    """A small file whose 1 mm grid takes 3 GB."""
    data = np.random.default_rng(0).random((90, 90, 90), np.float32)
    nib.save(nib.Nifti1Image(data, np.diag([10, 10, 10, 1])), path)


def test_a_scan_that_exhausts_memory_is_named_and_not_kept(tmp_path):
    save_vast_scan(tmp_path / "vast.nii")
    with pytest.raises(OutOfMemoryError, match=r"vast\.nii"), spare_memory(2**30):
        preprocess_here(Cache(tmp_path / "cache"), visit=[tmp_path / "vast.nii"])
    assert not list(tmp_path.glob("cache/*/*/"))
