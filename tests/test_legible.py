"""What a person reads at a glance, the default reads too."""

import json
import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from shapely import Polygon

import textspot
from textspot import LocatedWord, Scene, Spotter, UsageError, metrics, outlines
from textspot.cli import main
from textspot.datasets.labels import Label
from textspot.datasets.synthetic.fonts import BUNDLED
from textspot.storage.keys import key_of

PROSE = "The night train leaves from the second platform and reaches the coast soon after dawn"


def font(size, name="DejaVuSans"):
    return ImageFont.truetype(BUNDLED / f"{name}.ttf", size)


def sheet(size, texts, em):
    image = Image.new("RGB", size, "white")
    for place, text in texts.items():
        ImageDraw.Draw(image).text(place, text, "black", font(em))
    return image


def arched(text="HARBOURSIDE"):
    """Letters round the top of a circle, and their outline."""
    image, turns = Image.new("RGB", (480, 480), "white"), np.linspace(-70, 70, len(text))
    for char, turn in zip(text, turns, strict=True):
        layer = Image.new("L", image.size)
        ImageDraw.Draw(layer).text((240, 90), char, 255, font(48, "DejaVuSansMono-Bold"), anchor="ms")
        image.paste("black", mask=layer.rotate(-turn, Image.Resampling.BICUBIC))
    angles = np.radians(np.linspace(-166, -14, 8))
    ring = np.stack([np.cos(angles), np.sin(angles)], 1)
    return image, outlines.joined(240 + 186 * ring, 240 + 149 * ring)


def test_a_dense_block_of_small_print_on_an_a4_page():
    page = sheet((1654, 2339), {(200, 300 + 26 * row): PROSE for row in range(20)}, 19)
    assert textspot.read(page).text.splitlines() == [PROSE] * 20


@pytest.mark.parametrize(("effort", "em"), [("normal", 11), ("thorough", 8)])
def test_lone_small_words_in_twelve_megapixels(effort, em):
    words = {(31, 40): "north", (3900, 1500): "East", (2011, 2960): "48210"}
    assert textspot.read(sheet((4000, 3000), words, em), effort=effort).text.split() == list(words.values())


def test_a_tables_digits_come_out_row_by_row():
    rows = [
        ["Part", "Old", "New"],
        ["Rope", "6", "1"],
        ["Glue", "9", "7"],
        ["Pins", "0", "8"],
        ["Foil", "3", "5"],
    ]
    cells = {(30 + 90 * x, 20 + 30 * y): text for y, row in enumerate(rows) for x, text in enumerate(row)}
    assert textspot.read(sheet((320, 190), cells, 20)).text.split() == list(cells.values())


@pytest.mark.parametrize(
    "text",
    [
        "- 340.00",
        "max_rate_2.csv",
        "7",
        "I know where I am",
        "Dziękuję za wizytę",
        "Cà phê sữa đá",
        "Выход в город",
        "Καλή όρεξη",
        "“Go” — now",
        "SDN HARMONI",
    ],
)
def test_signs_marks_scripts_and_names_are_kept(text):
    assert textspot.read(sheet((480, 110), {(40, 30): text}, 36)).text == text


def test_stacked_letters_are_a_word_and_stacked_digits_are_not():
    for text, expected in (("MOTEL", ["MOTEL"]), ("8537", list("8537"))):
        column = {(60, 20 + 44 * row): char for row, char in enumerate(text)}
        image = Image.new("RGB", (120, 270), "white")
        for place, char in column.items():
            ImageDraw.Draw(image).text(place, char, "black", font(40), anchor="ma")
        assert textspot.read(image).text.split() == expected


def test_a_curved_word_has_four_corners_and_an_outline_that_exports_and_scores_use(tmp_path):
    image, outline = arched()
    scene = textspot.read(image)
    (word,) = scene.words
    assert (word.text, len(word.polygon)) == ("HARBOURSIDE", 4)
    assert Polygon(word.polygon).buffer(0.2).contains(Polygon(word.outline))
    assert Scene.from_record(json.loads(json.dumps(scene.to_record()))) == scene
    assert metrics.score("end-to-end", [([Label(outline, "HARBOURSIDE")], scene)]).hmean == 1
    assert np.array_equal(np.asarray(scene.draw())[190:215, 270:340], np.asarray(image)[190:215, 270:340])
    image.save(tmp_path / "arch.png")
    assert not main(
        ["read", str(tmp_path / "arch.png"), "--format", "labelme", "--out", str(tmp_path / "out")]
    )
    (shape,) = json.loads((tmp_path / "out/arch.json").read_text())["shapes"]
    assert shape["points"] == [list(point) for point in word.outline]


def test_a_users_detector_may_give_an_outline():
    image, outline = arched()

    class Arch:
        def detect(self, _):
            return [LocatedWord(outlines.quad_of(outline), outline=outline)]

    assert Spotter(Arch(), correct=False).read(image).text == "HARBOURSIDE"


def test_a_crop_is_straightened():
    assert textspot.read(arched()[0].crop((50, 45, 430, 210)), cropped=True).text == "HARBOURSIDE"
    slanted = sheet((230, 60), {(8, 4): "Westgate"}, 44).rotate(
        35, Image.Resampling.BICUBIC, True, fillcolor="white"
    )
    assert textspot.read(slanted, cropped=True).text == "Westgate"


def test_each_effort_has_its_own_results_in_a_store_and_reaches_a_worker():
    spotters = [Spotter(effort=effort) for effort in ("fast", "normal", "thorough")]
    keys = [key_of(spotter.identity()) for spotter in spotters]
    assert len(set(keys)) == 3
    assert [key_of(pickle.loads(pickle.dumps(spotter)).identity()) for spotter in spotters] == keys
    with pytest.raises(UsageError, match="fast, normal, thorough"):
        Spotter(effort="best")
