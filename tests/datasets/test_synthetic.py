import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import UsageError
from textspot.datasets.synthetic import Assets, SceneStyle, render_scene
from textspot.datasets.synthetic.fonts import BUNDLED, can_draw, find_fonts
from textspot.datasets.synthetic.word_images import render_word

ASSETS = Assets([font for font in find_fonts(BUNDLED) if font.family.startswith("DejaVu")])
seeds = st.integers(0, 10_000)


@given(seeds, st.integers(40, 400), st.integers(40, 300))
def test_each_characters_ink_lies_in_its_polygon(seed, width, height):
    style = SceneStyle(smallest=14, turned=0.5, max_angle=180, effects=0)
    scene = render_scene(np.random.default_rng(seed), ASSETS, width, height, style)
    assert scene.image.shape == (height, width, 3)
    chars = [char for label in scene.labels for char in label.chars]
    assert scene.char_map.max() <= len(chars)
    assert [label.text for label in scene.labels] == [
        "".join(c.text for c in label.chars) for label in scene.labels
    ]
    for number, char in enumerate(chars, 1):
        outline = np.array(char.polygon, np.float32)
        for y, x in np.argwhere(scene.char_map == number)[::9]:
            assert cv2.pointPolygonTest(outline, (x + 0.5, y + 0.5), True) > -1


def test_the_seed_decides_the_scene():
    first, again, other = (render_scene(np.random.default_rng(seed), ASSETS) for seed in (1, 1, 2))
    assert (first.image == again.image).all() and first.labels == again.labels
    assert first.labels and first.labels != other.labels
    assert (first.char_map > 0).sum() > 200


@given(seeds)
def test_words_keep_to_the_alphabet(seed):
    assets = Assets(ASSETS.fonts, alphabet="абвгдАБВГД", words=["баг", "два"])
    assert set(render_word(np.random.default_rng(seed), assets).text) <= set(assets.alphabet + " ")


def test_a_font_draws_only_what_it_has():
    assert can_draw(ASSETS.fonts[0], "Café€")
    assert not can_draw(ASSETS.fonts[0], "漢")
    with pytest.raises(UsageError, match="can draw the alphabet"):
        render_word(np.random.default_rng(0), Assets(ASSETS.fonts[:1], alphabet="漢字"))


def test_broken_fonts_are_passed_over_and_a_folder_without_fonts_is_named(tmp_path):
    (tmp_path / "broken.ttf").write_text("not a font")
    with pytest.raises(UsageError, match=tmp_path.name):
        find_fonts(tmp_path)
    shutil.copy(BUNDLED / "DejaVuSans.ttf", tmp_path / "SANS.TTF")
    assert [font.family for font in find_fonts(tmp_path)] == ["DejaVu Sans"]
