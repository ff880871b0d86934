import cv2
import numpy as np
import pytest

from textspot.detect.regions.candidates import GREY_LEVELS, Layer
from textspot.detect.regions.features import AREA, FEATURES, STROKE, measure


def measured(mask):
    image = np.repeat(np.where(mask, 30, 220).astype(np.uint8)[..., None], 3, axis=2)
    regions = measure([image], [Layer.from_labels(0, mask.astype(int))], GREY_LEVELS)
    return dict(zip(FEATURES, regions["features"][0].tolist(), strict=True)), regions


def test_a_square_frame_has_its_known_measures():
    mask = np.zeros((60, 60), bool)
    mask[10:50, 10:50] = True
    mask[15:45, 15:45] = False
    features, regions = measured(mask)
    assert features["holes"] == 1
    assert features["solidity"] == pytest.approx(700 / 1600, abs=1e-3)
    assert features["filled_solidity"] == features["aspect"] == features["convexity"] == 1
    assert features["inner_contour"] == pytest.approx(120 / 160, abs=1e-3)
    assert features["stroke"] == pytest.approx(5, abs=0.2)
    assert features["contrast"] < -100
    assert regions["traits"][0, AREA] == 700
    assert regions["outline"][0].min(0).tolist() == [10, 10]
    assert regions["outline"][0].max(0).tolist() == [50, 50]


@pytest.mark.parametrize("angle", [0, 20, 45, 90, 160])
def test_a_bar_measures_alike_at_any_angle(angle):
    mask = np.zeros((100, 100), np.uint8)
    cv2.fillPoly(mask, [cv2.boxPoints(((50, 50), (69, 13), angle)).round().astype(np.int32)], 1)
    features, regions = measured(mask.view(bool))
    assert features["size"] == pytest.approx(70, abs=3)
    assert features["aspect"] == pytest.approx(0.2, abs=0.035)
    assert features["holes"] == 0
    assert 10 < regions["traits"][0, STROKE] < 22


def test_a_region_that_fills_the_image_is_measured():
    features, _ = measured(np.ones((9, 12), bool))
    assert features["at_border"] == 4
    assert np.isfinite(list(features.values())).all()
