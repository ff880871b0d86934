import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textspot.detect.regions.mser import stable_regions


def as_sets(pixels, start, area, _):
    return {frozenset(pixels[first : first + size].tolist()) for first, size in zip(start, area, strict=True)}


@given(st.integers(0, 10**6), st.integers(1, 14), st.integers(1, 14), st.integers(2, 6))
def test_with_no_limits_the_regions_are_the_components_at_every_threshold(seed, height, width, min_area):
    depth = np.random.default_rng(seed).integers(-3, 4, (height, width)).astype(np.int8)
    expected = set()
    for mask in [sign * depth >= threshold for sign in (1, -1) for threshold in (1, 2, 3)]:
        count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
        expected |= {frozenset(np.flatnonzero(labels == label).tolist()) for label in range(1, count)}
    found = stable_regions(depth, min_area=min_area, max_area=999, max_variation=999, min_diversity=0)
    assert as_sets(*found) == {region for region in expected if len(region) >= min_area}


def test_a_plateau_is_stable_and_the_slopes_round_it_are_not():
    depth = np.zeros((60, 60), np.int8)
    for level, reach in ((1, 28), (2, 20), (3, 10), (6, 4)):
        depth[30 - reach : 30 + reach, 30 - reach : 30 + reach] = level
    depth[20:40, 20:40] += 2
    depth[0, :2] = 3, 4
    _, _, area, extra_features = stable_regions(
        depth, min_area=10, max_area=2000, max_variation=0.5, min_diversity=0.2
    )
    assert area.tolist() == [400]
    assert extra_features[0, 0] == 0
