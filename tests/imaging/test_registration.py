"""Each registration is tested by recovering a known transform, here on a synthetic head."""

import shutil

import numpy as np
import pytest
from nibabel.affines import from_matvec
from scipy.spatial.transform import Rotation
from scipy.stats import variation

from alzfuse.imaging.anatomy.atlas import load_atlas
from alzfuse.imaging.engines import ants, fsl, n4, synthstrip
from alzfuse.imaging.pet.align import align_to_t1
from alzfuse.imaging.pet.frames import average_frames
from alzfuse.imaging.qc.pet_measures import stripes
from alzfuse.imaging.qc.verdict import QcSettings, judge
from alzfuse.imaging.registration.affine import alignment_score
from alzfuse.imaging.registration.align import align_to_template
from alzfuse.imaging.registration.mutual_information import MutualInformation
from alzfuse.imaging.registration.rigid import TissueMaps
from alzfuse.imaging.registration.solver import displacement
from alzfuse.imaging.resample import regrid, resample, sample
from alzfuse.imaging.volume import Frame, ScanError, Volume, move_points, save_volume
from alzfuse.simulate.head import CENTRE, build_head
from alzfuse.simulate.scanner import acquire_pet, empty_grid, random_pose


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def error_mm(found, truth):
    atlas = load_atlas()
    return displacement(
        np.linalg.inv(found), np.linalg.inv(truth), atlas.template.points(atlas.brain)[::999]
    )


def moved_template(transform, mm=2):
    grid = empty_grid(move_points(transform, CENTRE), (int(230 / mm),) * 3, mm)
    return resample(regrid(load_atlas().template, mm).moved(transform), grid)


@pytest.fixture(scope="module")
def head():
    t1, uptake = build_head(anatomy_seed=3, atrophy=1.5, tau=2)
    t1, atlas = regrid(t1, 1), load_atlas()
    mask = resample(atlas.template.with_data(atlas.brain), t1, nearest=True).data
    return t1, uptake, TissueMaps(t1, t1.with_data(t1.data * mask))


def scan(uptake, pose, seed=0, noise=0.08):
    grid = empty_grid(move_points(pose, CENTRE), (80, 90, 70), 2.6)
    return acquire_pet(uptake.moved(pose), grid, np.random.default_rng(seed), 7, noise)


def test_interpolation_is_exact_for_a_ramp_through_any_grid():
    pose = random_pose(np.random.default_rng(0), 25, 5)
    grid = Volume(np.zeros((30, 40, 20)), pose @ from_matvec(np.diag([2, 1.2, 3]), [-30, -24, -30]))
    slope, points = np.array([1, -2, 0.5]), np.random.default_rng(1).uniform(-5, 5, (50, 3))
    ramp = grid.with_data((grid.points(grid.data == 0) @ slope).reshape(grid.data.shape))
    for volume in (ramp, regrid(ramp, 1), resample(ramp, empty_grid(np.zeros(3), (9, 10, 11), 2))):
        assert sample(volume, points) == pytest.approx(points @ slope, abs=1e-3)
    assert sample(ramp, np.array([[500.0, 0, 0]])) == [0]


@pytest.mark.parametrize("seed", range(4))
def test_the_affine_recovers_twelve_parameters(seed):
    random = np.random.default_rng(seed)
    shape = from_matvec(np.diag(random.uniform(0.8, 1.05, 3)) + random.uniform(-0.04, 0.04, (3, 3)))
    to_native = random_pose(random, 25, 87) @ shape
    fit = align_to_template(moved_template(to_native), "torch")
    assert fit.by == "torch"
    assert error_mm(fit.matrix, np.linalg.inv(to_native)) < 0.3


def test_a_poor_first_fit_is_retried_from_other_starts():
    to_native = from_matvec(Rotation.from_euler("x", 130, degrees=True).as_matrix())
    fit = align_to_template(moved_template(to_native), "torch")
    assert fit.by == "torch, from other starts"
    assert error_mm(fit.matrix, np.linalg.inv(to_native)) < 0.3


@pytest.mark.parametrize(("seed", "gain"), [(0, 1), (1, 1e-9), (2, 1e7)])
def test_the_rigid_fit_recovers_its_pose_at_any_scale(head, seed, gain):
    _, uptake, anatomy = head
    pose = random_pose(np.random.default_rng(seed), 25, 87)
    pet = scan(uptake, pose, seed)
    pet = pet.with_data(pet.data * np.float32(gain))
    fit = align_to_t1(pet, anatomy, MutualInformation(pet, anatomy), "torch")
    assert fit.by == "torch"
    assert error_mm(fit.matrix, np.linalg.inv(pose)) < 0.6


@pytest.mark.parametrize("shift", [*np.eye(3) * 10, *np.eye(3) * -10, np.full(3, 5.8)])
def test_ten_millimetres_off_is_flagged(head, shift):
    _, uptake, anatomy = head
    agreement, brain = MutualInformation(scan(uptake, np.eye(4)), anatomy), anatomy.brain
    for matrix, count in ((np.eye(4), 0), (from_matvec(np.eye(3), shift), 2)):
        numbers = {
            "pet_peak": agreement.peak(matrix),
            "t1_alignment": alignment_score(brain, matrix),
        }
        assert len(judge(numbers, QcSettings()).problems) == count, numbers


def test_frames_are_realigned_and_weighted_by_duration(head):
    _, uptake, _ = head
    still = scan(uptake, np.eye(4), noise=0)
    moved = resample(still.moved(from_matvec(np.eye(3), [5.2, 0, 0])), still)
    mean, motion, _ = average_frames(
        [Frame(still, 300), Frame(moved.with_data(2 * moved.data), 100)]
    )
    assert motion == pytest.approx(5.2, abs=0.2)
    assert np.abs(mean.data - 1.25 * still.data)[5:-5].max() < 0.05


def test_a_striped_slice_is_measured(head):
    pet = scan(head[1], np.eye(4))
    assert stripes(pet) < 0.05
    pet.data[:, :, 40] *= 1.3
    assert stripes(pet) == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(
    "register", [ants.register, pytest.param(fsl.register, marks=needs("flirt"))]
)
@pytest.mark.parametrize("rigid", [True, False])
def test_an_outside_engines_matrix_is_ours(register, rigid):
    """A flipped axis or an inverted matrix would be tens of millimetres off."""
    to_native = random_pose(np.random.default_rng(1), 10, 20) @ np.diag(
        [1, 1 if rigid else 0.92, 1, 1]
    )
    found = register(moved_template(to_native, 3), regrid(load_atlas().template, 3), rigid)
    assert error_mm(found, np.linalg.inv(to_native)) < 1


def test_flirts_matrices_count_x_from_the_right_in_an_ras_image(tmp_path):
    """FSL's coordinates are voxels times their size, with x reversed for a positive determinant."""
    files = tmp_path / "a.nii.gz", tmp_path / "b.nii.gz"
    for file in files:
        save_volume(file, empty_grid(np.zeros(3), (10, 10, 10), 2))
    np.savetxt(tmp_path / "flirt.mat", from_matvec(np.eye(3), [4, 5, 6]))
    assert fsl.read_matrix(tmp_path / "flirt.mat", *files)[:3, 3] == pytest.approx([-4, 5, 6])


@pytest.mark.parametrize(
    "estimate", [n4.n4_field, pytest.param(fsl.fast_field, marks=needs("fast"))]
)
def test_a_planted_bias_field_is_removed_as_well_as_by_n4s_defaults(head, estimate):
    from ants import n4_bias_field_correction

    brain = head[2].brain
    mask, white = brain.data > 0, brain.data > 0.97
    biased = brain.with_data(
        brain.data * np.linspace(0.7, 1.3, len(mask), dtype="f4")[:, None, None]
    )
    field = resample(estimate(biased, mask), brain, where=white).data[white]
    half = regrid(biased, 2)
    images = (ants.to_ants(each) for each in (half, half.with_data(half.data > 0.05)))
    stock = half.with_data(n4_bias_field_correction(*images, return_bias_field=True).numpy())
    before, ours, theirs = (
        variation(biased.data[white] / each)
        for each in (1, field, resample(stock, brain, where=white).data[white])
    )
    assert ours < min(1.1 * theirs, 0.3 * before)


def test_n4_gives_the_field_that_itk_does(head):
    from ants import from_numpy, n4_bias_field_correction

    image = head[2].brain.data[::8, ::8, ::8]
    image = image * np.linspace(0.7, 1.3, image.shape[-1], dtype="f4")
    theirs = n4_bias_field_correction(
        from_numpy(image),
        from_numpy((image > 0).astype("f4")),
        shrink_factor=1,
        convergence={"iters": list(n4.ITERATIONS.values()), "tol": 0},
        spline_param=[1, 1, 1],
        return_bias_field=True,
    ).numpy()
    assert np.ptp(theirs[image > 0]) > 0.2
    np.testing.assert_allclose(np.exp(n4.log_bias(image))[image > 0], theirs[image > 0], rtol=1e-3)


def test_n4_refuses_a_brain_of_which_its_grid_sees_nothing():
    data = np.ones((40, 40, 40), "f4")
    data[::2] = 0
    with pytest.raises(ScanError, match="no brain"):
        n4.n4_field(Volume(data, np.eye(4)), np.ones(data.shape, bool))


def test_n4_finds_no_bias_in_a_uniform_image():
    assert not n4.log_bias(np.full((9, 9, 9), 5.0)).any()


@needs("mri_synthstrip")
def test_synthstrip_finds_the_brain(head):
    t1, _, anatomy = head
    found, truth = synthstrip.extract_brain(t1), resample(anatomy.brain, t1).data > 0
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.9
