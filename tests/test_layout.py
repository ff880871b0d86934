import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import Word, geometry, layout

PAGE = [
    ("OPEN", 0, 0, 90, 30),
    ("DAILY", 105, 1, 210, 30),
    ("Mon", 0, 50, 40, 66),
    ("to", 48, 51, 66, 66),
    ("Fri", 74, 50, 100, 66),
    ("9-5", 300, 48, 340, 64),
    ("Welcome", 20, 90, 150, 110),
]


@given(st.floats(-180, 180), st.permutations(PAGE))
def test_lines_keep_their_order_at_any_angle(degrees, page):
    axes = geometry.text_axes([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    lines = layout.arrange(
        [Word(text=text, polygon=geometry.upright_box(*box) @ axes) for text, *box in page]
    )
    assert [line.text for line in lines] == ["OPEN DAILY", "Mon to Fri", "9-5", "Welcome"]
    assert (lines[0].angle - degrees + 180) % 360 == pytest.approx(180, abs=0.3)


def test_words_of_very_different_sizes_are_different_lines():
    big = Word(text="SALE", polygon=geometry.upright_box(0, 0, 300, 100))
    small = Word(text="today", polygon=geometry.upright_box(310, 40, 380, 60))
    assert [line.text for line in layout.arrange([small, big])] == ["SALE", "today"]


def test_a_word_without_area_is_still_a_line():
    assert [line.text for line in layout.arrange([Word(text="a", polygon=[(3, 3)] * 4)])] == ["a"]
