"""What a study keeps of a visit: no face, and no verdict that came from a passing failure."""

import resource
from contextlib import contextmanager

import nibabel as nib
import numpy as np
import pytest
from PIL import Image

from alzfuse.cohort.cohort import Scan
from alzfuse.core.cache import Cache, Task
from alzfuse.core.errors import InputError
from alzfuse.core.files import read_json
from alzfuse.core.memory import OutOfMemoryError
from alzfuse.imaging import batch, visit
from alzfuse.imaging.anatomy import t1
from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.engines import ants
from alzfuse.imaging.engines.programs import run_program
from alzfuse.imaging.qc.picture import MNI_MIDDLE, SIDE
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.resample import regrid
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import load_volume, save_volume
from alzfuse.simulate.head import build_head
from alzfuse.simulate.scanner import acquire_pet, acquire_t1
from tests.core.work import spare_memory

DEFAULTS = PreprocessSettings()


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    """A synthetic person, who lies in MNI152."""
    folder, random = tmp_path_factory.mktemp("raw"), np.random.default_rng(0)
    head, uptake = build_head(anatomy_seed=3, atrophy=2, tau=2)
    save_volume(folder / "t1.nii.gz", acquire_t1(head, head, random))
    save_volume(folder / "pet.nii.gz", acquire_pet(uptake, uptake, random, 6, 0.06))
    return folder


def task(root, **files):
    scans = {kind: batch.RawScan(root, Scan(files=(name,)), name) for kind, name in files.items()}
    return Task(batch._preprocess, scans, DEFAULTS, [])


def on_face(points):
    return (points[:, 1] > 45) & (points[:, 2] < -50)


def test_no_file_of_a_visit_holds_the_face(raw, tmp_path):
    for file in raw.iterdir():
        scan = load_volume(file)
        assert on_face(scan.points(scan.data > 0.3)).sum() > 1000
    entry = Cache(tmp_path).run(task(raw, t1="t1.nii.gz", pet="pet.nii.gz"))
    assert judge(read_json(entry / "qc.json"), QcSettings()).problems == []
    volumes = list(map(load_volume, entry.glob("*.nii.gz")))
    assert len(volumes) == 4
    for volume in volumes:
        assert np.count_nonzero(volume.data) > 1_500_000
        assert not on_face(volume.points(volume.data != 0)).any()

    # The first panel of each row is the midline, with the nose to the right.
    picture = np.asarray(Image.open(entry / "qc.png"))
    _, y, z = MNI_MIDDLE
    for panel in (picture[:SIDE, :SIDE], picture[SIDE:, :SIDE]):
        assert not panel[SIDE // 2 + z + 50 :, SIDE // 2 - y + 45 :].any()
        assert panel[SIDE // 2].any(axis=1).sum() > 175
    outline = np.flatnonzero((picture[SIDE // 2, :SIDE] == (255, 220, 0)).all(1))
    assert picture[SIDE // 2, [outline[0] - 3, outline[-1] + 3]].any(axis=1).all()


@pytest.mark.slow
def test_a_mask_of_the_whole_head_leaves_no_volume(raw, tmp_path, monkeypatch):
    monkeypatch.setitem(t1.EXTRACTORS, "deepbet", lambda head: regrid(head, 1, 8).data > 0.15)
    entry = Cache(tmp_path).run(task(raw, t1="t1.nii.gz"))
    assert {file.name for file in entry.iterdir()} == {"entry.json", "qc.json", "qc.png"}
    lifted = QcSettings(limits={"t1_alignment": (None, None)})
    assert visit.NOT_LOCATED["error"] in judge(read_json(entry / "qc.json"), lifted).problems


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
    cache, vast = Cache(tmp_path / "cache"), task(tmp_path, t1="vast.nii")
    with pytest.raises(OutOfMemoryError, match=r"vast\.nii"), spare_memory(2**30):
        cache.run(vast)
    assert cache.lacks([vast]) == [vast]
