"""What we compute ourselves, for speed, agrees with scikit-image."""

import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import filters, measure, morphology

from tests.detect.regions.test_features import measured
from tests.detect.regions.test_mser import as_sets
from textspot.detect.regions.mser import stable_regions

seeds = st.integers(0, 10**6)


@given(seeds)
def test_with_no_limits_the_regions_are_the_nodes_of_the_max_tree(seed):
    depth = np.random.default_rng(seed).integers(0, 5, (9, 12)).astype(np.int8)
    parent, order = morphology.max_tree(depth)
    parent, level = parent.ravel(), depth.ravel()
    below = {pixel: {pixel} for pixel in order.tolist()}
    for pixel in order[:0:-1].tolist():
        below[parent[pixel]] |= below[pixel]
    nodes = [pixel for pixel in below if level[parent[pixel]] < level[pixel] or parent[pixel] == pixel]
    expected = {frozenset(below[node]) for node in nodes if level[node] and len(below[node]) > 1}
    assert (
        as_sets(*stable_regions(depth, min_area=2, max_area=999, max_variation=999, min_diversity=0))
        == expected
    )


@given(seeds)
def test_shape_features_agree_with_regionprops(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(60, 60)), (0, 0), 2.5)
    labels = measure.label(np.pad(noise > 0, 3), connectivity=1)
    mask = labels == 1 + np.bincount(labels.ravel())[1:].argmax()
    (region,) = measure.regionprops(mask.view(np.uint8))
    assume(region.area > 200)
    features, _ = measured(mask)
    assert features["holes"] == 1 - measure.euler_number(mask, connectivity=1)
    assert features["eccentricity"] == pytest.approx(region.eccentricity, abs=2e-3)
    assert features["spread"] == pytest.approx(region.moments_hu[0], rel=2e-3)
    assert features["filled_ratio"] == pytest.approx(region.area_filled / region.area, rel=2e-3)
    # Our hull has 16 corners.
    assert features["solidity"] == pytest.approx(region.solidity, rel=0.06)


@pytest.mark.parametrize("letter", "CEHLOT")
@pytest.mark.parametrize("width", [3, 5, 7])
def test_stroke_width_agrees_with_that_along_the_skeleton(letter, width):
    mask = np.zeros((120, 120), np.uint8)
    cv2.putText(mask, letter, (15, 100), cv2.FONT_HERSHEY_SIMPLEX, 3.5, 1, width)
    along_skeleton = 2 * ndimage.distance_transform_edt(mask)[morphology.skeletonize(mask)].mean() - 1
    assert measured(mask > 0)[0]["stroke"] == pytest.approx(along_skeleton, rel=0.2)


@given(seeds)
def test_opencv_and_scikit_image_split_alike_by_otsu(seed):
    rng = np.random.default_rng(seed)
    levels = np.append(rng.normal(70, 20, 300), rng.normal(180, 25, 700)).clip(0, 255).astype(np.uint8)
    threshold, _ = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    assert np.array_equal(levels > threshold, levels > filters.threshold_otsu(levels))
