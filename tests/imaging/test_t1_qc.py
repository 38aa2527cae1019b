"""QC sees a T1's fault and not its brain. `benchmarks/qc.py` does this on more heads."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt, rotate

from alzfuse.imaging.anatomy.t1 import process_t1
from alzfuse.imaging.qc.artefacts import artefact_measures
from alzfuse.imaging.qc.t1_measures import mask_excess, tissue_measures
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.registration.affine import alignment_score
from alzfuse.imaging.resample import resample
from alzfuse.imaging.settings import PreprocessSettings
from alzfuse.imaging.volume import Volume
from alzfuse.simulate.scanner import empty_grid
from benchmarks import heads, patients, qc

DEFAULTS = PreprocessSettings()
NOISY, GHOSTS = "the T1 is too noisy", "the T1 has ghosts or ringing, as from motion"


def problems(numbers):
    return judge(numbers, QcSettings()).problems


@pytest.fixture(scope="module")
def head(real_data):
    return heads.coarse_heads(real_data)[7]


@pytest.fixture(scope="module")
def healthy(head):
    return process_t1(head.t1(), DEFAULTS)


@pytest.fixture(scope="module")
def atrophied(head):
    return process_t1(patients.with_atrophy(head, ventricles_mm=12), DEFAULTS)


@pytest.mark.parametrize(("mm", "expected"), [(2, 0.05), (1, 0.05), (0.64, 0.05 * 0.64**1.5)])
def test_noise_is_its_sd_at_a_millimetre_or_more_and_is_no_ghost(mm, expected):
    grid = empty_grid(np.array([0, -48, -36]), (int(90 / mm),) * 3, mm)
    noisy = patients.with_noise(grid.with_data(grid.data + 700), 35, seed=0)
    measured = artefact_measures(noisy, np.eye(4))
    assert measured["t1_noise"] == pytest.approx(expected, rel=0.06)
    assert measured["t1_ghosting"] < 0.015


def test_a_scan_without_a_cerebellum_has_no_such_measures():
    grid = empty_grid(np.array([0, 0, 80]), (60, 60, 40), 2)
    assert artefact_measures(grid.with_data(grid.data + 1), np.eye(4)) == {}


def test_large_ventricles_cost_no_retry_and_leave_the_measures_alone(healthy, atrophied):
    before, after = healthy.numbers, atrophied.numbers
    assert after["t1_fit"] < before["t1_fit"] - 0.08
    assert (problems(before), problems(after), after["t1_registered_by"]) == ([], [], "torch")
    assert after["t1_alignment"] == pytest.approx(before["t1_alignment"], abs=0.03)
    assert after["t1_noise"] == pytest.approx(before["t1_noise"], abs=0.005)


def test_a_fault_gets_one_verdict_with_and_without_atrophy(head, healthy, atrophied):
    white, verdicts = patients.white_level(head), []
    for t1, fitted in ((head.t1(), healthy), (patients.with_atrophy(head, 12), atrophied)):
        scans = qc.with_faults(t1, white, seed=2)
        verdicts.append({f: problems(artefact_measures(s, fitted.to_mni)) for f, s in scans})
    first, second = verdicts
    assert first == second
    assert first["motion 0.5 mm"] == first["noise 4%"] == []
    assert (first["motion 4 mm"], first["noise 12%"]) == ([GHOSTS], [NOISY])


def test_air_that_is_full_of_noise_is_no_fault(head):
    t1, white = head.t1(), patients.white_level(head)
    air = (t1.data < 0.15 * white) & (head.labels().data == 0)
    noise = np.random.default_rng(0).random(air.shape, np.float32) * np.float32(1.3 * white)
    assert problems(process_t1(t1.with_data(np.where(air, noise, t1.data)), DEFAULTS).numbers) == []


def test_a_mask_that_takes_in_the_scalp_is_measured(healthy):
    loose = distance_transform_edt(~healthy.mask[::2, ::2, ::2], 2) < 12
    scalp = Volume(loose, healthy.to_mni @ healthy.head.affine @ np.diag([2, 2, 2, 1]))
    assert problems({"mask_excess": mask_excess(scalp)})


def test_a_brain_that_lies_back_to_front_is_not_aligned(healthy):
    turned = np.diag([-1.0, -1, 1, 1])
    turned[1, 3] = -44
    assert problems({"t1_alignment": alignment_score(healthy.brain, turned @ healthy.to_mni)})


@pytest.mark.parametrize("brain", ["healthy", "atrophied"])
def test_dark_white_matter_and_missing_slices_are_faults_in_any_brain(brain, head, request):
    t1 = request.getfixturevalue(brain)
    labels = resample(head.labels().moved(t1.to_mni), t1.mni, nearest=True).data
    flair = t1.mni.data * np.where(np.isin(labels, head.scheme.white), np.float32(0.6), 1)
    gapped = t1.mni.data.copy()
    gapped[..., 90:100] = 0
    assert [
        problems(tissue_measures(t1.mni.with_data(x), t1.mask_mni)) for x in (flair, gapped)
    ] == [
        ["the brain does not have a T1's contrast"],
        ["the T1 has no values in part of the brain"],
    ]


@pytest.mark.slow
def test_a_mask_that_leaks_in_a_large_field_of_view_is_drawn_again(head, healthy):
    t1 = head.t1()
    numbers = process_t1(t1.with_data(rotate(t1.data, 30, (1, 2), order=1)), DEFAULTS).numbers
    assert problems(numbers) == []
    assert numbers["brain_ml"] == pytest.approx(healthy.numbers["brain_ml"], rel=0.03)
