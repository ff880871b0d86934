"""Reading order, from words' true boxes."""

import io
import random

import numpy as np
import pytest
from rapidfuzz.distance import LCSseq

from benchmarks import page_drawings
from textspot import Scene, Word, export, geometry, layout
from textspot.datasets.synthetic.fonts import BUNDLED

PROSE = "the tide came in over the flats and lifted each of the boats from the mud where they lay"


def typed(rows, pitch=16):
    """A typewriter's page: each character is 8 wide and 11 tall."""
    words = []
    for number, row in enumerate(rows):
        column = 0
        for text in row.split(" "):
            box = geometry.upright_box(
                8 * column, pitch * number, 8 * (column + len(text)), pitch * number + 11
            )
            words += [Word(text=text, polygon=box)] * bool(text)
            column += len(text) + 1
    return words


def texts(words):
    return [line.text for line in layout.arrange(words)]


@pytest.mark.parametrize("seed", range(12))
def test_a_page_is_read_column_by_column_at_any_tilt(seed):
    rng = random.Random(seed)
    _, placed = page_drawings.page(rng, BUNDLED / "DejaVuSerif.ttf")
    turn = np.radians(rng.uniform(-10, 10) + rng.choice([0, 90, 180]))
    axes = geometry.text_axes(np.array([np.cos(turn), np.sin(turn)]))
    words = [
        Word(text=text, raw=str(number), polygon=geometry.upright_box(*box) @ axes)
        for number, (text, box) in enumerate(placed)
    ]
    order = [int(word.raw) for line in layout.arrange(rng.sample(words, len(words))) for word in line.words]
    assert sorted(order) == list(range(len(words)))
    assert LCSseq.similarity(order, sorted(order)) > 0.95 * len(words)


def test_no_line_spans_a_narrow_gutter():
    left, right = ([f"{side}{n} went over the flats" for n in range(6)] for side in "ab")
    assert texts(typed([f"{a}  {b}" for a, b in zip(left, right, strict=True)])) == left + right


def test_spaces_that_line_up_are_no_gutter():
    assert texts(typed([PROSE] * 8)) == [PROSE] * 8


@pytest.mark.parametrize(
    "row",
    [
        ("soup of the day with fresh bread", "4.50"),
        ("term", PROSE),
        ("Harbour Master Office", "North Quay Road"),
    ],
)
def test_a_table_is_read_row_by_row(row):
    assert texts(typed(["     ".join(row)] * 8)) == list(row) * 8


def test_a_short_line_stays_between_its_long_neighbours():
    rows = [PROSE, "at rest.", PROSE, "again."] * 3
    assert texts(typed(rows, pitch=13)) == rows


def test_paragraphs_are_blocks_in_the_records_and_the_formats():
    scene = Scene(width=900, height=200, lines=layout.arrange(typed([PROSE, PROSE, "", PROSE, PROSE, PROSE])))
    assert [len(block) for block in scene.blocks] == [2, 3]
    assert Scene.from_record(scene.to_record()) == scene
    export.write([scene.to_record()], hocr := io.BytesIO(), "hocr")
    export.write([scene.to_record()], tsv := io.BytesIO(), "tsv")
    assert hocr.getvalue().count(b'class="ocr_carea"') == 2
    lines = [row.split("\t")[2:5:2] for row in tsv.getvalue().decode().splitlines() if row.startswith("4")]
    assert lines == [["1", "1"], ["1", "2"], ["2", "1"], ["2", "2"], ["2", "3"]]
