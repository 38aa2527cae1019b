"""Resampling, against SciPy's."""

import numpy as np
import pytest
from nibabel.affines import from_matvec
from scipy.ndimage import affine_transform
from scipy.spatial.transform import Rotation

from alzfuse.imaging.resample import resample, upsample
from alzfuse.imaging.volume import Volume

SOURCE = Volume(np.random.default_rng(0).random((9, 11, 10), "f4"), np.diag([3.0, 2, 4, 1]))


def by_scipy(like, order):
    voxels = np.linalg.inv(SOURCE.affine) @ like.affine
    return affine_transform(SOURCE.data, voxels, 0, like.data.shape, order=order, mode="nearest")


@pytest.mark.parametrize("nearest", [False, True])
@pytest.mark.parametrize("masked", [False, True])
def test_a_turned_grid_gets_scipys_values_and_the_outside_its_own(nearest, masked):
    turn = Rotation.from_rotvec([0.2, -0.1, 0.3]).as_matrix()
    like = Volume(np.zeros((20, 17, 31)), from_matvec(1.3 * turn, [2.1, -3.2, 1.4]))
    where = np.random.default_rng(1).random(like.data.shape) > 0.5 * masked
    where[3] = not masked
    voxels = like.moved(np.linalg.inv(SOURCE.affine)).points(np.ones_like(where))
    in_view = ((voxels >= -0.5) & (voxels <= np.array(SOURCE.data.shape) - 0.5)).all(1)
    assert 0.2 < in_view.mean() < 0.9
    expected = np.where(in_view.reshape(where.shape), by_scipy(like, int(not nearest)), -1) * where
    found = resample(SOURCE, like, nearest, where if masked else None, outside=-1)
    np.testing.assert_allclose(found.data, expected, atol=1e-5)


def test_upsampling_is_linear_and_extends_the_edges():
    like = Volume(np.zeros((31, 25, 44)), from_matvec(np.eye(3), [-2.3, -1, 0.6]))
    np.testing.assert_allclose(upsample(SOURCE, like).data, by_scipy(like, 1), atol=1e-5)
