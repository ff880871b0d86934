import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.detect.colour import Reduction, find_palette, reduce_colours
from textspot.detect.colour.isoluminant import isoluminant
from textspot.detect.colour.reduction import lookup_table
from textspot.detect.regions.components import patches

COLOURS = np.array([[220, 220, 220], [200, 30, 30], [20, 40, 160]])


def test_noisy_patches_reduce_to_their_colours_commonest_first():
    index = np.repeat([0, 0, 0, 1, 1, 2], 20)[:, None].repeat(100, 1)
    image = (
        (COLOURS[index] + np.random.default_rng(0).normal(0, 5, (*index.shape, 3)))
        .clip(0, 255)
        .astype(np.uint8)
    )
    palette = find_palette(image)
    np.testing.assert_allclose(palette, COLOURS, atol=4)
    assert (reduce_colours(image, palette) == index).all()


def test_voting_keeps_a_rare_colour_of_text_that_mean_shift_alone_loses():
    background = np.repeat(np.arange(100, 164, 8), 200 * 2 ** np.arange(8))
    ink = np.repeat([76, 84, 92], [30, 40, 30])
    image = np.concatenate([ink, background]).astype(np.uint8)[None, :, None].repeat(3, 2)
    widths = np.concatenate([np.full(len(ink), 3.0), np.zeros(len(background))])[None]
    widths[0, 1 : len(ink) : 2] = 4
    plain, voted = (find_palette(image, own, parameters=Reduction(56, 32)) for own in (None, widths))
    assert len(plain) == 1 and len(voted) == 2
    reduced = reduce_colours(image, voted)[0]
    assert set(reduced[: len(ink)]) == {1} and reduced[-1] == 0


def test_the_lookup_table_sums_each_colours_stroke_widths():
    image = np.array([[[9, 0, 255]] * 3], np.uint8)
    assert lookup_table(image, np.array([[0.0, 2, 3]]))[1, 0, 31].tolist() == [3, 2, 5, 13]


@given(st.integers(0, 999))
def test_an_isoluminant_scene_has_one_luma_and_keeps_its_contrast_in_hue(seed):
    image = np.array([[[40] * 3, [220] * 3]], np.uint8)
    flat = isoluminant(np.random.default_rng(seed), image)
    assert np.ptp(cv2.cvtColor(flat, cv2.COLOR_RGB2GRAY)) <= 2
    assert np.ptp(flat.astype(int), axis=1).max() > 40


@given(st.integers(0, 999))
def test_patches_are_the_connected_components_of_each_value(seed):
    from skimage.measure import label

    image = np.random.default_rng(seed).integers(0, 3, (9, 13), np.uint8)
    pixels, start, area = patches(image, 2, 9)
    labels = label(image, connectivity=1).ravel()
    components = (frozenset(np.flatnonzero(labels == number)) for number in range(1, labels.max() + 1))
    found = {frozenset(pixels[first:][:count]) for first, count in zip(start, area, strict=True)}
    assert found == {component for component in components if 2 <= len(component) <= 9}


def test_a_grey_array_is_refused():
    with pytest.raises(ValueError, match="RGB"):
        find_palette(np.zeros((9, 9), np.uint8))
