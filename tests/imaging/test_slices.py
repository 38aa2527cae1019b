import numpy as np
import pytest

from alzfuse.imaging.slices import AXIAL, CORONAL, SAGITTAL, plane_points, upright_slice

SPANS = [np.arange(-2, 3), np.arange(10, 14), np.arange(20, 23)]


@pytest.mark.parametrize(
    ("axis", "top_left", "bottom_right"),
    [
        (SAGITTAL, (7, 10, 22), (7, 13, 20)),
        (CORONAL, (-2, 7, 22), (2, 7, 20)),
        (AXIAL, (-2, 13, 7), (2, 10, 7)),
    ],
)
def test_left_and_posterior_are_on_the_left_and_superior_on_top(axis, top_left, bottom_right):
    points = plane_points(axis, 7, SPANS)
    assert (tuple(points[0, 0]), tuple(points[-1, -1])) == (top_left, bottom_right)


def test_an_axial_slice_has_the_left_frontal_corner_at_its_top_left():
    data = np.zeros((2, 3, 4))
    data[0, -1, 1] = 1
    assert upright_slice(data, AXIAL, 1).tolist() == [[1, 0], [0, 0], [0, 0]]
