import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import geometry


@given(st.floats(-179, 179), st.floats(5, 300), st.floats(5, 80))
def test_a_turned_box_keeps_its_size_and_reports_its_angle(degrees, length, height):
    along = [np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))]
    quad = geometry.upright_box(0, 0, length, height) @ geometry.text_axes(along)
    assert geometry.angle_of(quad) == pytest.approx(degrees, abs=0.01)
    assert geometry.size_of(quad) == pytest.approx((length, height), abs=0.01)
    assert geometry.enclose(quad, along) == pytest.approx(quad, abs=0.01)
    assert geometry.direction(geometry.turned_over(quad)) == pytest.approx(-np.array(along), abs=1e-4)


def test_portion_cuts_and_grows():
    box = geometry.upright_box(10, 10, 110, 30)
    assert geometry.portion(box, 0.5, 1.1, -0.5, 1) == pytest.approx(geometry.upright_box(60, 0, 120, 30))


def test_rectify_cuts_exact_pixels_either_way_up():
    image = np.random.default_rng(0).integers(256, size=(40, 60, 3), dtype=np.uint8)
    box = geometry.upright_box(5, 8, 45, 28)
    assert (geometry.rectify(image, box, 40, 20) == image[8:28, 5:45]).all()
    assert (geometry.rectify(image, geometry.turned_over(box), 40, 20) == image[27:7:-1, 44:4:-1]).all()


def test_rectify_averages_fine_stripes_rather_than_aliasing():
    stripes = np.tile(np.array([0, 255], np.uint8), (400, 200))
    assert np.abs(geometry.rectify(stripes, geometry.upright_box(0, 0, 399, 399), 31, 31) - 127.5).max() < 2


def test_a_sloping_box_gets_plumb_sides_and_keeps_its_centre_line():
    box = geometry.upright_box(0, -10, 100, 10) @ geometry.text_axes([0.8, -0.6])
    a, b, c, d = geometry.with_plumb_sides(box)
    assert np.allclose([a[0], b[0]], [d[0], c[0]], atol=1e-4)
    assert np.allclose([(a + d) / 2, (b + c) / 2], [(0, 0), (80, -60)], atol=1e-4)
