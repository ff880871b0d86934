"""The detector and readers that run PP-OCR, on its real weights."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.pretrained.pictures import scroll, sign
from textspot import LocatedWord, Spotter, Word, geometry
from textspot.io.typeface import dejavu
from textspot.models import Model
from textspot.plates import PlateSpotter


@pytest.fixture(scope="module")
def ppocr():
    return Spotter("ppocr", "ppocr")


@pytest.mark.parametrize(
    ("detector", "reader"),
    [
        ("ppocr", "ppocr"),
        ("ppocr-tiny", "ppocr-tiny"),
        ("ppocr", "net"),
        ("net", "ppocr"),
        ("swt", "ppocr"),
        ("net", "cascade"),
    ],
)
def test_they_give_words_and_characters_with_any_other_part(detector, reader):
    scene = Spotter(detector, reader).read(sign("Garden Market", "OPEN DAILY"))
    assert scene.text == "Garden Market\nOPEN DAILY"
    market = scene.words[1]
    left, right = (40 + dejavu(40).getlength(text) for text in ("Garden ", "Garden Market"))
    assert np.allclose(np.array(market.polygon)[:2, 0], [left, right], atol=12)
    assert 0.5 < market.score <= 1 and all(0.5 < char.score <= 1 for char in market.chars)
    middle = 40 + dejavu(40).getlength("Garden Mar") + dejavu(40).getlength("k") / 2
    assert (
        market.chars[3].text == "k" and market.chars[3].polygon[0][0] < middle < market.chars[3].polygon[1][0]
    )


@pytest.mark.parametrize("degrees", [30, 90, 180, -90])
def test_turned_text_is_read_the_right_way_up(ppocr, degrees):
    turned = Image.fromarray(sign("Garden Market")).rotate(degrees, expand=True, fillcolor="white")
    (line,) = ppocr.read(turned).lines
    assert line.text == "Garden Market" and abs((line.angle - degrees + 180) % 360 - 180) < 4


def test_chinese_is_read_across_and_downwards(ppocr):
    assert ppocr.read(sign("欢迎光临 北京大学")).text == "欢迎光临北京大学"
    assert ppocr.read(scroll("欢迎光临本店", "北京大学")).text == "欢迎光临本店\n北京大学"


def test_small_print_on_a_large_page_is_found(ppocr):
    page = Image.new("RGB", (1600, 1200), "white")
    page.paste(Image.fromarray(sign("Garden Market")).reduce(2), (900, 700))
    assert ppocr.read(page).text == "Garden Market"


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (5000, 3), (200, 300)])
@pytest.mark.parametrize("cropped", [False, True])
def test_a_blank_of_any_shape_gives_no_text(ppocr, shape, cropped):
    assert ppocr.read(np.full(shape, 200, np.uint8), cropped=cropped).text == ""


def test_a_line_wider_than_the_network_takes_is_read_whole(ppocr):
    tile = sign("Garden Market")[40:100, 30:345]
    line = np.hstack([tile] * 12)
    words = ppocr.reader.read(line, [LocatedWord(geometry.upright_box(8, 12, line.shape[1] - 8, 46))])
    assert [word.text for word in words] == ["Garden", "Market"] * 12


def test_they_need_none_of_our_weights():
    bare = Model("net", "net", {})
    assert Spotter("ppocr-tiny", "ppocr-tiny", bare).read(sign("MARKET")).text == "MARKET"
    assert PlateSpotter("ppocr", "ppocr", bare).read(sign("AB12 CDE")).text == "AB12CDE"


def test_a_pickled_spotter_carries_its_models_and_keys_them_by_content(tmp_path, monkeypatch):
    spotter = Spotter("ppocr-tiny", "net", lang="zh")
    monkeypatch.setenv("TEXTSPOT_MODELS", str(tmp_path))
    sent = pickle.loads(pickle.dumps(spotter))
    assert sent.read(sign("欢迎光临")).text == "欢迎光临" and sent.identity() == spotter.identity()

    files = {**spotter.model.files, "PP-OCRv6_small_det_onnx": spotter.model.files["PP-OCRv6_tiny_det_onnx"]}
    renamed = replace(spotter.model, files=files)
    assert Spotter("ppocr", "net", renamed, lang="zh").identity() == spotter.identity()
    assert Spotter("ppocr", "net", renamed).identity() != spotter.identity()


@pytest.mark.parametrize(
    ("drawn", "first", "score", "final"),
    [
        ("Market", "Markel", 0.4, "Market"),
        ("Market", "", 0.4, "Market"),
        ("Market", "Markel", 0.9, "Markel"),
        ("РЫНОК", "РЫНОК", 0.4, "РЫНОК"),
        ("欢迎光临", "", 0.4, ""),
    ],
)
def test_the_cascade_reconsiders_only_doubtful_words_that_it_can_spell(
    monkeypatch, drawn, first, score, final
):
    doubted = Word(text=first, polygon=geometry.upright_box(40, 50, 200, 86), score=score)
    monkeypatch.setattr("textspot.recognise.net.NetReader.read", lambda *_: [doubted])
    assert [word.text for word in Spotter(reader="cascade").reader.read(sign(drawn), [])] == [final]
