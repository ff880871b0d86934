import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.detect.swt import StrokeParameters, stroke_width, text_polarity
from textspot.detect.swt.letters import grow_letters
from textspot.detect.swt.polarity import block_polarity, profile_blocks, upper_bound


def bar(width, degrees):
    """A dark bar, and a mask of its middle stretch."""
    y, x = np.mgrid[:200, :200] - 99.7
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    along, across = np.abs(x * cos + y * sin), np.abs(y * cos - x * sin)
    cover = np.clip(width / 2 - across + 0.5, 0, 1) * (along < 85)
    return (230 - 200 * cover).astype(np.uint8), (across < width / 2 - 0.5) & (along < 55)


def two_signs():
    """Dark on light above, light on dark below; and each one's ink."""
    image, ink = np.full((200, 400), 220, np.uint8), np.zeros((2, 200, 400), np.uint8)
    image[100:] = 40
    for own, baseline, shade in zip(ink, (65, 165), (40, 220), strict=True):
        image[
            cv2.putText(own, "Market Road", (20, baseline), cv2.FONT_HERSHEY_SIMPLEX, 1.6, 255, 2) > 127
        ] = shade
    return image, *(ink > 127)


@given(width=st.floats(2, 40), degrees=st.floats(0, 180))
def test_a_bar_gives_its_width_within_a_pixel(width, degrees):
    image, middle = bar(width, degrees)
    assert np.mean(np.abs(stroke_width(image)[middle] - width) <= 1) > 0.99


def test_the_wrong_polarity_and_too_short_a_ray_find_nothing():
    image, middle = bar(12, 30)
    assert not stroke_width(image, dark_on_light=False).any()
    assert not stroke_width(image, parameters=StrokeParameters(max_width=8))[middle].any()
    assert np.median(stroke_width(255 - image, dark_on_light=False)[middle]) == pytest.approx(12, abs=0.5)


def test_the_median_pass_mends_a_corner():
    image = np.full((80, 80), 230, np.uint8)
    image[10:60, 10:18] = image[52:60, 10:60] = 30
    assert stroke_width(image)[54:58, 12:16].max() < 10


@pytest.mark.parametrize("shape", [(1, 1), (2, 50), (50, 2, 3)])
def test_tiny_images(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert stroke_width(image).shape == text_polarity(image).shape == shape[:2]


def test_other_arrays_are_refused():
    with pytest.raises(ValueError, match="uint8"):
        stroke_width(np.zeros((9, 9)))


def test_each_sign_gets_its_own_polarity():
    image, dark, light = two_signs()
    is_dark = text_polarity(image)
    assert is_dark[dark].all() and not is_dark[light].any()


def test_each_block_takes_the_polarity_whose_widths_are_more_even():
    even, uneven = np.zeros((2, 50, 200))
    even[10:40, ::2], uneven[10:40, 1::2] = 4, np.linspace(2, 30, 100)
    is_dark = block_polarity(np.vstack([even, uneven]), np.vstack([uneven, even]))
    assert is_dark[10:40].all() and not is_dark[60:90].any()


def test_profiles_cut_between_rows_and_between_distant_words():
    strokes = np.zeros((100, 400), bool)
    strokes[10:30, 10:100] = strokes[10:30, 300:390] = strokes[60:80, 10:390] = True
    assert [strokes[block].sum() for block in profile_blocks(strokes)] == [1800, 1800, 7600]


def test_the_upper_bound_lies_nearer_the_thicker_mean():
    assert upper_bound(np.array([104.0]), np.array([2.0, 6.0])) == pytest.approx(71)


def test_a_letter_is_whole_where_rays_miss_its_joint():
    image = np.full((80, 80), 230, np.uint8)
    image[10:70, 36:44] = image[36:44, 10:70] = 30
    widths = stroke_width(image, parameters=StrokeParameters(max_width=16))
    pixels, start, area, _ = grow_letters(widths, 255 - image, 16, 5000)
    widths[37:43, 37:43] = 0
    assert set(pixels[start[0] :][: area[0]]) == set(np.flatnonzero(image == 30))
