import csv
import io
import json
import os
import re
import runpy
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from textspot import export, geometry, layout
from textspot.datasets import open_dataset
from textspot.errors import UsageError
from textspot.io.outputs import Stems
from textspot.scene import Scene, Word


def record(*texts, source="shop.jpg"):
    """Words 40 by 20 pixels, two to a line."""
    corners = [(10 + 50 * (index % 2), 10 + 40 * (index // 2)) for index in range(len(texts))]
    words = [
        Word(text=text, raw=text, polygon=geometry.upright_box(x, y, x + 40, y + 20), score=0.9)
        for text, (x, y) in zip(texts, corners, strict=True)
    ]
    return Scene(source=source, width=200, height=100, lines=layout.arrange(words)).to_record()


FAILED = {"source": "bad.jpg", "error": "the file is empty"}
TRACK = {
    "source": "a.mp4",
    "text": "NEWS",
    "start": 1.0,
    "end": 2.5,
    "score": 0.9,
    "polygon": [[0, 0], [9, 0], [9, 4], [0, 4]],
}
RECORDS = [record("OPEN", "café", "9am"), FAILED, record(source="blank.jpg"), record("EXIT", source="b.png")]
PLACES = [
    ["OPEN", 10, 10, 40, 20],
    ["café", 60, 10, 40, 20],
    ["9am", 10, 50, 40, 20],
    ["EXIT", 10, 10, 40, 20],
]
PLACE_COLUMNS = ["text", "left", "top", "width", "height"]


def written(records, format):
    stream = io.BytesIO()
    export.write(iter(records), stream, format)
    return io.BytesIO(stream.getvalue())


def test_text_has_headings_only_for_several_images():
    assert written(RECORDS[:1], "text").read().decode() == "OPEN café\n9am\n"
    assert written(RECORDS[1:], "text").read() == b"==> blank.jpg <==\n\n==> b.png <==\nEXIT\n"


def test_pandas_reads_the_tsv_as_it_reads_tesseracts():
    table = pandas.read_csv(written(RECORDS, "tsv"), sep="\t", quoting=csv.QUOTE_NONE)
    assert (
        " ".join(table)
        == "level page_num block_num par_num line_num word_num left top width height conf text"
    )
    words = table[table.level == 5]
    assert words[PLACE_COLUMNS].to_numpy().tolist() == PLACES
    assert words[["page_num", "line_num", "word_num", "conf"]].to_numpy().tolist()[1:] == [
        [1, 1, 2, 90],
        [1, 2, 1, 90],
        [4, 1, 1, 90],
    ]


@pytest.mark.parametrize(
    ("name", "read"), [("out.csv", pandas.read_csv), ("out.PARQUET", pandas.read_parquet)]
)
def test_pandas_reads_a_row_for_each_word_and_track(tmp_path, name, read):
    export.save(iter([*RECORDS, TRACK]), tmp_path / name)
    table = read(tmp_path / name)
    assert table[PLACE_COLUMNS].to_numpy().tolist() == [*PLACES, ["NEWS", 0, 0, 9, 4]]
    assert list(table.source) == ["shop.jpg"] * 3 + ["b.png", "a.mp4"]
    assert (table.x3[0], table.y3[0], table.end[4]) == (50, 30, 2.5)
    export.save([], tmp_path / name)
    assert list(read(tmp_path / name)) == list(table)


def test_a_spreadsheet_finds_no_formula_in_the_csv():
    rows = csv.DictReader(
        io.TextIOWrapper(written([record("=1+1", "@A1", "-20%", "-1+A1", source="+a.jpg")], "csv"))
    )
    assert [(row["source"], row["text"]) for row in rows] == [
        ("'+a.jpg", text) for text in ("'=1+1", "'@A1", "-20%", "'-1+A1")
    ]


def test_hocr_tools_read_the_hocr(tmp_path, monkeypatch, capsys):
    def run(tool, *arguments):
        monkeypatch.setattr(sys, "argv", [tool, *map(str, arguments)])
        runpy.run_path(shutil.which(tool, path=sysconfig.get_path("scripts")), run_name="__main__")
        return "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    export.save([record('<b>&"', "café", "9am", source="shop.png")], "out.hocr")
    assert run("hocr-lines", "out.hocr") == '<b>&" café\n9am\n'
    report = run("hocr-check", "out.hocr")
    assert "ok 1" in report and "not ok" not in report


def test_hocr_gives_each_word_its_place():
    words = ElementTree.parse(written(RECORDS, "hocr")).findall(".//*[@class='ocrx_word']")
    boxes = [[word.text, word.get("title").split(";")[0]] for word in words]
    assert boxes == [[text, f"bbox {x} {y} {x + width} {y + height}"] for text, x, y, width, height in PLACES]


@pytest.mark.parametrize(
    ("format", "rows"),
    [
        ("icdar", ['10,10,50,10,50,30,10,30,"\\"1,0\\""']),
        ("icdar-detection", ["10,10,50,10,50,30,10,30", "60,10,100,10,100,30,60,30"]),
        ("icdar2013", ['10,10,49,29,"\\"1,0\\""']),
        ("icdar2013-detection", ["10,10,49,29", "60,10,99,29"]),
    ],
)
def test_icdar_rows(format, rows):
    archive = zipfile.ZipFile(
        written([record('"1,0"', "", source="a/img_7.jpg"), record(source="b/img_7.jpg")], format)
    )
    assert archive.namelist() == ["res_img_7.txt", "res_b-img_7.txt"]
    assert archive.read("res_img_7.txt").decode().splitlines() == rows


def test_labelme_files_are_a_data_set_and_corrections_survive(tmp_path):
    Image.new("RGB", (200, 100)).save(tmp_path / "shop.jpg")
    results = [record("OPEN", "DAlLY", source=str(tmp_path / "shop.jpg"))]
    export.save(results, tmp_path / "labels", "labelme")
    labels = tmp_path / "labels/shop.json"
    labels.write_text(labels.read_text().replace("DAlLY", "DAILY"))
    with pytest.warns(UserWarning, match="kept"):
        export.save(results, tmp_path / "labels", "labelme")
    (sample,) = open_dataset(tmp_path / "labels").samples
    assert [(label.text, label.polygon[0]) for label in sample.labels] == [
        ("OPEN", (10, 10)),
        ("DAILY", (60, 10)),
    ]
    assert Path(sample.file.location) == tmp_path / "shop.jpg"


@given(st.text(min_size=1), st.text(st.characters(), min_size=1))
def test_any_text_and_any_name_stay_text(text, name):
    text, name = f'<b>&"\t\n{text}', f'<b>&";\t\n\udcff{name}'
    records = [record(text, source=name)]
    (line,) = written(records, "jsonl").read().decode().splitlines()
    assert json.loads(line)["lines"] == records[0]["lines"]
    assert [row.count("\t") for row in written(records, "tsv").read().decode().splitlines()] == [11] * 6
    (word,) = ElementTree.parse(written(records, "hocr")).findall(".//*[@class='ocrx_word']")
    assert word.text.startswith('<b>&"') and not len(word)
    (row,) = csv.DictReader(io.TextIOWrapper(written(records, "csv"), "utf-8", newline=""))
    unescaped = re.sub(r"\\x([0-9a-f]{2})", lambda code: chr(int(code[1], 16)), row["text"])
    assert text in (row["text"], unescaped)
    archive = zipfile.ZipFile(written(records, "icdar"))
    assert len(archive.read(archive.namelist()[0]).splitlines()) == 1


def test_a_format_that_cannot_hold_a_video_says_so():
    with pytest.warns(UserWarning, match="a.mp4: tsv cannot hold"):
        written([TRACK], "tsv")


def test_a_failed_run_leaves_the_old_output(tmp_path):
    def failing():
        yield RECORDS[0]
        raise KeyboardInterrupt

    (tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        export.save(failing(), tmp_path / "out.jsonl")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.jsonl", "old")]


def test_a_device_is_written_and_not_replaced():
    export.save(RECORDS, os.devnull)
    assert Path(os.devnull).is_char_device()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("file/out.csv", "a file is in the way"),
        ("", "it is a folder"),
        ("out.xlsx", "names no format"),
        ("x" * 300, "too long"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused(tmp_path, name, message):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match=message):
        export.check_output(tmp_path / name)


@given(
    st.lists(
        st.sampled_from(
            ["a/x.jpg", "b/x.jpg", "b/X.png", "x.jpg", "b-x.jpg", "x-2.jpg", "../x.jpg", "中" * 99]
        )
    )
)
def test_no_two_inputs_share_a_stem(sources):
    stems = Stems()
    claimed = [stems.claim(source).lower() for source in sources]
    assert len(set(claimed)) == len(sources)
    assert all("/" not in stem and len(stem.encode()) < 230 for stem in claimed)


@pytest.mark.parametrize("format", ["text", "jsonl", "csv", "tsv", "hocr", "labelme"])
def test_no_control_character_reaches_a_terminal(format):
    controls = "\x1b[2J\x07\x08\x7f\x9b31m\r"
    records = [record(f"a{controls}", source=f"{controls}.jpg"), record("b")]
    output = written(records, format).read().decode().replace("\r\n", "\n")
    assert "31m" in output and not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", output)


def test_hocr_has_no_negative_number():
    word = Word(text="EXIT", polygon=[(-3, -2), (210, 40), (206, 60), (-7, 18)])
    scene = Scene(source="a.jpg", width=200, height=100, lines=layout.arrange([word]))
    line = ElementTree.parse(written([scene.to_record()], "hocr")).find(".//*[@class='ocr_line']")
    assert scene.lines[0].angle == -11.2
    assert line.get("title") == "bbox 0 0 200 60; poly 0 0 200 40 200 60 0 18; textangle 348.8"
