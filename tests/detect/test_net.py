from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from textspot import Spotter
from textspot.detect.net.detector import _spans


@given(st.integers(1, 400))
def test_tiles_cover_any_length_with_overlap_and_a_bounded_size(steps):
    spans = list(_spans(64 * steps))
    assert (spans[0][0], spans[-1][1]) == (0, 64 * steps)
    assert all(0 < end - start <= 896 and (end - start) % 64 == 0 for start, end, _ in spans)
    assert all(start + 64 == handover <= end - 64 for (_, end, _), (start, _, handover) in pairwise(spans))


def test_words_across_tile_seams_are_found_once():
    image = Image.new("RGB", (2400, 200), "white")
    for number in range(16):
        ImageDraw.Draw(image).text((20 + 148 * number, 80), "SEAMS", "black", font_size=28)
    found = Spotter().detector.detect(np.asarray(image))
    assert sorted(round((word.polygon[0, 0] - 20) / 148) for word in found) == list(range(16))
