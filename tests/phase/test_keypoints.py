import cv2
import numpy as np
import pytest

from textspot.phase import luift, luift_descriptors, phase_congruency


@pytest.fixture(scope="module")
def shapes():
    rng = np.random.default_rng(1)
    image = np.full((240, 240), 120, np.uint8)
    for _ in range(60):
        corners = rng.integers(30, 210, 2) + rng.integers(-22, 22, (3, 2))
        cv2.fillPoly(image, [corners.astype(np.int32)], int(rng.integers(256)), cv2.LINE_AA)
    return image


def share_matched(first, second, transform):
    nearest = (first.descriptors @ second.descriptors.T).argmax(1)
    expected = first.points @ transform[:, :2].T + transform[:, 2]
    return (np.linalg.norm(second.points[nearest] - expected, axis=1) < 2).mean()


def test_the_points_of_a_rectangle_are_its_corners():
    image = np.zeros((100, 120))
    image[30:70, 20:90] = 200
    corners = np.array([[19.5, 29.5], [89.5, 29.5], [19.5, 69.5], [89.5, 69.5]])
    distances = np.linalg.norm(luift(image, count=4).points[:, None] - corners, axis=2)
    assert distances.min(0).max() < 2


@pytest.mark.parametrize("angle", [25, 90, 200])
def test_points_match_after_turning(shapes, angle):
    turn = cv2.getRotationMatrix2D((119.5, 119.5), angle, 1)
    turned = cv2.warpAffine(shapes, turn, (240, 240), flags=cv2.INTER_CUBIC, borderValue=120)
    assert share_matched(luift(shapes, count=100), luift(turned, count=150), turn) > 0.7


def test_points_match_when_the_light_falls_tenfold_across_the_image(shapes):
    dimmed = shapes * np.geomspace(1, 0.1, 240)
    assert share_matched(luift(shapes, count=100), luift(dimmed, count=200), np.eye(2, 3)) > 0.6


@pytest.mark.parametrize("bins", [8, 36])
def test_descriptors_are_unit_vectors(shapes, bins):
    found = luift(shapes, count=20, bins=bins)
    assert found.descriptors.shape == (20, 16 * bins)
    assert np.linalg.norm(found.descriptors, axis=1) == pytest.approx(1, abs=1e-5)


def test_a_blank_image_has_no_points_and_a_point_outside_sees_nothing(shapes):
    assert luift(np.full((50, 50), 9)).descriptors.shape == (0, 128)
    assert not luift_descriptors(phase_congruency(shapes), [[-500, 9000]]).descriptors.any()
