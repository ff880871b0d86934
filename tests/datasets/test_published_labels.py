"""Polygons, FUNSD's forms, whole lines and lists with tabs."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from textspot import UsageError, metrics
from textspot.datasets import open_dataset
from textspot.datasets.habits import Habits, habits_of
from textspot.datasets.labels import Label
from textspot.datasets.line_labels import split_lines

BOX = ((0, 0), (90, 0), (90, 20), (0, 20))


def folder_with(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(exist_ok=True)
        if content is None:
            Image.new("RGB", (100, 60), "white").save(path / name)
        else:
            (path / name).write_bytes(content.encode())
    return path


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")])
def test_polygons_of_any_length_open_and_a_number_is_still_the_word(tmp_path, saved):
    rows = "0,9,20,0,40,9,40,19,20,10,0,19,2016\n50,0,90,0,90,9,50,9,Inn\n7,7,###\n"
    (sample,) = open_dataset(folder_with(tmp_path, {"a.jpg": None, "a.jpg.txt": saved(rows)})).samples
    assert [(len(each.polygon), each.text, each.ignore) for each in sample.labels] == [
        (6, "2016", False),
        (4, "Inn", False),
        (4, "", True),
    ]


def test_a_bad_polygon_row_is_named(tmp_path):
    folder_with(tmp_path, {"a.jpg": None, "a.jpg.txt": "0,9,20,0,40,9,40,19,20,10,0,19,Inn\n3,4,Bar\n"})
    with pytest.raises(UsageError, match=r"a\.jpg\.txt: line 2"):
        open_dataset(tmp_path)


def test_funsd_opens_by_its_words(tmp_path):
    words = [{"box": [1, 2, 30, 12], "text": "Date:"}, {"box": [40, 2, 60, 12], "text": ""}]
    form = json.dumps({"form": [{"text": "Date:", "box": [1, 2, 60, 12], "words": words}]})
    (sample,) = open_dataset(folder_with(tmp_path, {"1.png": None, "1.json": form})).samples
    assert [(each.text, each.ignore, each.polygon[2]) for each in sample.labels] == [
        ("Date:", False, (30, 12)),
        ("", True, (60, 12)),
    ]
    (tmp_path / "1.json").write_text(form.replace('"box": [40, 2, 60, 12], ', ""))
    with pytest.raises(UsageError, match=r"1\.json: not a FUNSD file: it lacks 'box'"):
        open_dataset(tmp_path)


def test_a_list_with_tabs_finds_the_folder_that_it_is_named_for(tmp_path):
    files = {
        "train/1.jpg": None,
        "train/2.jpg": None,
        "test/1.jpg": None,
        "gt_train.txt": "1.jpg\tPHỞ\n2.jpg\t\n",
    }
    samples = open_dataset(folder_with(tmp_path, files) / "gt_train.txt").samples
    assert [(each.name, each.labels[0].text, each.labels[0].ignore) for each in samples] == [
        ("train/1.jpg", "PHỞ", False),
        ("train/2.jpg", "", True),
    ]


def test_lines_in_capitals_are_known_as_such_and_scored_by_their_words(tmp_path):
    rows = "".join(
        f"0,{y},90,{y},90,{y + 1},0,{y + 1},{('TEA, MILK 4.50', 'TOTAL')[y % 2]}\n" for y in range(40)
    )
    dataset = open_dataset(folder_with(tmp_path, {"1.jpg": None, "1.csv": rows}))
    assert dataset.kind == "lines"
    assert habits_of(dataset) == Habits.NO_CASE | Habits.PLAIN_MARKS
    found = [Label(BOX, text) for text in ("Tea", "milk", "4.5", "Tea")]
    score = metrics.score("bag-of-words", [([Label(BOX, "TEA, MILK 4.50")], found)])
    assert (score.precision, score.recall) == pytest.approx((2 / 4, 2 / 3))


def test_a_line_is_cut_into_words_only_where_its_ink_agrees():
    image, font = Image.new("RGB", (300, 50), "white"), ImageFont.load_default(28)
    ImageDraw.Draw(image).text((10, 8), "Cash paid  20.00", "black", font)
    box = ((4, 6), (260, 6), (260, 46), (4, 46))
    right, wrong = Label(box, "CASH PAID 20.00"), Label(box, "CASHPAID20.0 0")
    words, others = split_lines(np.asarray(image), [right, wrong])
    assert ([word.text for word in words], others) == (["CASH", "PAID", "20.00"], [wrong])
    assert words[2].polygon[0][0] == pytest.approx(10 + font.getlength("Cash paid  "), abs=4)
