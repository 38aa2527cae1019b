"""Faults that only a PET's image shows. `benchmarks/pet_checks.py` tries more heads and tracers."""

import numpy as np
import pytest
from nibabel.affines import from_matvec
from scipy.ndimage import binary_fill_holes

from alzfuse.imaging.anatomy.t1 import process_t1
from alzfuse.imaging.pet.process import process_pet
from alzfuse.imaging.qc.pet_limits import PET_LIMITS
from alzfuse.imaging.qc.pet_measures import depth_loss
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.registration.rigid import TissueMaps, rigid_fits
from alzfuse.imaging.resample import regrid
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import Frame, Volume
from alzfuse.simulate.scanner import acquire_pet
from benchmarks import heads, tracers

DEFAULTS = PreprocessSettings()


@pytest.fixture(scope="module")
def head(real_data):
    return heads.coarse_heads(real_data)[2]


@pytest.fixture(scope="module")
def t1(head):
    return process_t1(head.t1(), DEFAULTS)


def scan(head, name="tau, negative"):
    random = np.random.default_rng(0)
    uptake = tracers.uptake_of(head, tracers.PATTERNS[name], random)
    return acquire_pet(uptake, uptake, random, 6, 0.06)


def said(t1, *volumes):
    frames = [Frame(volume, number=number) for number, volume in enumerate(volumes, 1)]
    verdict = judge(process_pet(frames, t1, DEFAULTS).numbers, QcSettings())
    return verdict.problems, verdict.flags


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name == "tau, one-sided" else pytest.mark.slow)
        for name in ("tau, one-sided", "tau, negative", "tau, high", "amyloid, negative", "FDG")
    ],
)
def test_only_the_mirror_image_is_flagged(head, t1, name):
    pet = scan(head, name)
    assert said(t1, pet) == ([], [])
    mirrored = pet.with_data(pet.data[::-1].copy())
    assert said(t1, mirrored) == ([], ["the PET fits better with left and right swapped"])


def test_an_uncorrected_pet_is_excluded(head, t1):
    uncorrected = tracers.uncorrected(scan(head), heads.uniform_uptake(head))
    assert said(t1, uncorrected)[0] == ["the PET seems to have no attenuation correction"]


def test_a_t1_with_thick_slices_is_no_pet(head, t1):
    problems, _ = said(t1, tracers.with_thick_slices(head.t1()))
    assert problems[0] == "the PET is no PET: it looks like the T1"


def test_qc_gets_the_minutes_and_doubts_a_retimed_scan(head, t1):
    frame = Frame(scan(head), 1200, minutes=(80, 100), retiming="moved to minute 80")
    numbers = process_pet([frame], t1, DEFAULTS).numbers
    assert (numbers["pet_first_minute"], numbers["pet_last_minute"]) == (80, 100)
    assert "frame_change" in numbers
    assert judge(numbers, QcSettings()).flags == ["moved to minute 80"]


def test_untimed_frames_of_blood_flow_and_of_binding_are_not_averaged(head, t1):
    problems, _ = said(t1, scan(head, "FDG"), scan(head))
    assert problems == ["the PET's frames have no timing, and differ as early and late ones do"]


def test_a_blank_frame_is_named_and_a_body_flagged(head, t1):
    pet = scan(head)
    body = np.repeat(pet.data[:, :, 30:31], 300, axis=2)
    lowered = pet.affine @ from_matvec(np.eye(3), [0, 0, -270])
    whole = Volume(np.concatenate([body, pet.data[:, :, 30:]], axis=2), lowered)
    assert said(t1, whole, whole.with_data(0 * whole.data)) == (
        [],
        ["the PET covers the body too", "a blank PET frame was left out (number 2)"],
    )


@pytest.mark.slow
def test_a_real_pet_passes_until_its_correction_is_undone(real_data, t1):
    """It has no T1, so another person's stands in."""
    pet = heads.read_volume(real_data / "pet/florbetapir.nii.gz")
    smooth = regrid(pet, 2, 6).data
    body = binary_fill_holes(smooth > 0.08 * np.quantile(smooth, 0.99), np.ones((3, 3, 1)))
    uncorrected = tracers.uncorrected(pet, pet.with_data(body.astype(np.float32)))
    anatomy = TissueMaps(t1.head, t1.brain)
    sound, faulty = (
        depth_loss(each.moved(next(rigid_fits(each, anatomy))), anatomy, t1.to_mni)
        for each in (pet, uncorrected)
    )
    assert sound < PET_LIMITS["pet_depth_loss"].maximum < faulty
