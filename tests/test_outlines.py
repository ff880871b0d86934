import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import geometry, outlines


def arc(span, radius=100, height=30, start=-90):
    turns = np.radians(start + np.linspace(-span / 2, span / 2, 7))
    ring = np.stack([np.cos(turns), np.sin(turns)], 1)
    return outlines.joined(200 + (radius + height) * ring, 200 + radius * ring)


@given(st.integers(60, 240), st.integers(-180, 180))
def test_a_straightened_words_box_maps_back_onto_its_outline(span, start):
    outline = arc(span, start=start)
    assert outlines.is_curved(outline)
    level = outlines.Straightened(np.zeros((400, 400, 3), np.uint8), outline)
    assert level.outline_of(level.box) == pytest.approx(outline, abs=0.01)


def test_straightening_makes_a_ring_a_bar():
    y, x = np.mgrid[:400, :400] + 0.5
    ring = np.abs(np.hypot(x - 200, y - 200) - 115) < 10
    level = outlines.Straightened(np.dstack([255 * ring.astype(np.uint8)] * 3), arc(120))
    left, right = level.box[:2, 0].astype(int)
    assert level.image[25:35, left:right].min() > 200
    assert level.image[:17, left:right].max() < 50


def test_a_straight_outline_is_its_four_corners_and_a_free_polygon_is_no_outline():
    straight = [(0, 0), (50, 0), (100, 0), (100, 20), (50, 20), (0, 20)]
    assert not outlines.is_curved(straight)
    assert outlines.quad_of(straight).tolist() == geometry.upright_box(0, 0, 100, 20).tolist()
    assert not outlines.is_outline(straight[::-1])
    assert not outlines.is_outline(straight[:5])


def test_a_word_under_an_arch_is_not_suppressed_by_it():
    inside = geometry.upright_box(160, 140, 240, 170)
    assert geometry.non_maximum_suppression([outlines.pieces(arc(180)), inside], 0.35).all()
    assert not geometry.non_maximum_suppression([outlines.quad_of(arc(180)), inside], 0.35).all()
