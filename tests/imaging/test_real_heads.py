"""Real heads, made awkward or broken on purpose. `benchmarks/preprocess.py` scores all of them."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from alzfuse.imaging.anatomy.t1 import process_t1
from alzfuse.imaging.pet.process import process_pet
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.regions import region_features
from alzfuse.imaging.registration.solver import affine_about
from alzfuse.imaging.resample import resample
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import Frame, bounding_box
from alzfuse.simulate.scanner import empty_grid
from benchmarks import heads
from tests.imaging.test_registration import error_mm

DEFAULTS = PreprocessSettings()
ALL = slice(0, None)


@pytest.fixture(scope="module")
def head(real_data):
    return heads.coarse_heads(real_data)[-1]


@pytest.fixture(scope="module")
def plain(head):
    return process_t1(head.t1(), DEFAULTS)


def problems(result):
    return judge(result.numbers, QcSettings()).problems


def turned(t1, labels, axis):
    centre = labels.with_data(labels.data > 0).centre_of_mass()
    move = affine_about(
        centre, Rotation.from_euler(axis, 25, degrees=True).as_matrix(), np.full(3, 87)
    )
    return resample(t1.moved(move), empty_grid(centre + 87, (110, 130, 130), 2)), move


def large_ventricles(t1, labels):
    ventricles = np.isin(labels.data, (51, 52))
    widened = distance_transform_edt(~ventricles, sampling=2) < 7
    return t1.with_data(np.where(widened, np.median(t1.data[ventricles]), t1.data)), np.eye(4)


def without_crown(t1, labels):
    return t1.cropped((ALL, ALL, slice(0, bounding_box(labels.data > 0)[2].stop - 6))), np.eye(4)


AWKWARD = {
    "nodding": lambda t1, labels: turned(t1, labels, "x"),
    "tilted": lambda t1, labels: turned(t1, labels, "y"),
    "large ventricles": large_ventricles,
    "cropped": without_crown,
    "stripped": lambda t1, labels: (t1.with_data(t1.data * (labels.data > 0)), np.eye(4)),
    "biased": lambda t1, labels: (heads.with_bias(t1, 0), np.eye(4)),
    "faint": lambda t1, labels: (t1.with_data(t1.data * np.float32(1e-9)), np.eye(4)),
}
USUAL = ("nodding", "biased")


def test_a_good_head_passes_and_its_structures_land_on_the_atlas(head, plain):
    assert problems(plain) == []
    assert heads.structure_dice(head, plain.to_mni) > 0.6


@pytest.mark.parametrize(
    "name", [n if n in USUAL else pytest.param(n, marks=pytest.mark.slow) for n in AWKWARD]
)
def test_an_awkward_head_lands_where_the_plain_one_does(name, head, plain):
    t1, move = AWKWARD[name](head.t1(), head.labels())
    result = process_t1(t1, DEFAULTS)
    assert error_mm(result.to_mni @ move, plain.to_mni) < 2
    assert problems(result) == []


def test_a_pet_given_as_the_t1_is_flagged(real_data):
    result = process_t1(heads.read_volume(real_data / "pet/florbetapir.nii.gz"), DEFAULTS)
    assert "the T1 is too blurred to be a T1" in problems(result)


def test_a_t1_without_its_cerebellum_is_flagged(head):
    cut = slice(bounding_box(head.labels().data > 0)[2].start + 18, None)
    assert "the T1 misses the cerebellum" in problems(
        process_t1(head.t1().cropped((ALL, ALL, cut)), DEFAULTS)
    )


@pytest.mark.slow
def test_noise_is_flagged_after_every_retry(head, plain):
    noise = head.t1().with_data(np.random.default_rng(0).random(head.t1().data.shape, np.float32))
    assert problems(process_t1(noise, DEFAULTS))
    assert problems(process_pet([Frame(noise)], plain, DEFAULTS))


def test_a_pet_is_aligned_and_left_stays_left(head, plain):
    random, labels = np.random.default_rng(0), head.labels()
    uptake = heads.uptake_on(head, random, temporal=1)
    uptake.data[np.isin(labels.data, (32, 48))] = 3  # the left amygdala and hippocampus
    pet, truth = heads.scan_pet(head, uptake, random)
    result = process_pet([Frame(pet)], plain, DEFAULTS)
    assert error_mm(plain.to_mni @ result.to_t1, plain.to_mni @ truth) < 1.5
    assert problems(result) == []
    suvr = (
        region_features(plain.mni.data, result.mni.data)
        .dropna(subset="suvr")
        .set_index("region")["suvr"]
    )
    assert suvr["left_hippocampus"] > 1.5 * suvr["right_hippocampus"]


@pytest.mark.parametrize("padded", [False, True])
def test_a_pet_without_its_cerebellum_is_flagged(head, plain, padded):
    labels, uptake = head.labels(), heads.uptake_on(head, np.random.default_rng(1), 1.3)
    pet = heads.acquire_pet(uptake, labels, np.random.default_rng(1), 6, 0.1)
    lowest = bounding_box(labels.data > 0)[2].start + 16
    pet.data[..., :lowest] = 0
    pet = pet if padded else pet.cropped((ALL, ALL, slice(lowest, None)))
    assert "the PET misses the cerebellum" in problems(process_pet([Frame(pet)], plain, DEFAULTS))


def test_strong_uptake_in_the_skull_is_flagged_but_kept(head, plain):
    random, labels = np.random.default_rng(2), head.labels()
    uptake = heads.uptake_on(head, random, 1)
    uptake.data[(labels.data == 0) & (distance_transform_edt(labels.data == 0, sampling=2) < 9)] = (
        2.5
    )
    result = process_pet([Frame(heads.scan_pet(head, uptake, random)[0])], plain, DEFAULTS)
    verdict = judge(result.numbers, QcSettings())
    assert (verdict.problems, verdict.flags) == ([], ["strong uptake around the brain"])
