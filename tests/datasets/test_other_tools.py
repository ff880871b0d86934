"""One set of scenes and one of crops give the same labels in every format that can hold them."""

import csv
import io
import json
import subprocess
import tarfile
from pathlib import Path
from xml.sax.saxutils import escape

import lmdb
import numpy as np
import pandas
import pytest

from tests.manual import sign
from textspot import UsageError, metrics
from textspot.datasets import open_dataset
from textspot.datasets.labels import Label
from textspot.evaluation.choices import choose_protocols
from textspot.spotter import Spotter

WIDTH, HEIGHT = 360, 160
# Each word with its left, top, width and height.
SCENES = {
    "a.png": [('"shapes", & <é>', (36, 16, 90, 40)), ("1,5", (180, 80, 72, 32))],
    "b.png": [("OPEN", (0, 0, 18, 8))],
}
FOR_CROPS = "word-accuracy", "word-accuracy-exact", "character-accuracy"
CROPS = {"a.png": 'It\'s,"é"', "b.png": "007"}


def corners(x, y, width, height):
    return [[x, y], [x + width, y], [x + width, y + height], [x, y + height]]


def flat(box):
    return [number for corner in corners(*box) for number in corner]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def objects(words):
    return {"bbox": [list(box) for _, box in words], "text": [text for text, _ in words]}


def paddle():
    listed = {
        name: [{"transcription": t, "points": corners(*b)} for t, b in words]
        for name, words in SCENES.items()
    }
    rows = "".join(f"photos/{name}\t{json.dumps(each)}\n" for name, each in listed.items())
    return {"Label.txt": rows, "fileState.txt": "a.png\t1\nb.png\t1\n"}


def coco(shape):
    found = [
        {"image_id": name, "utf8_string": t, **shape(b)} for name, words in SCENES.items() for t, b in words
    ]
    images = {name: {"id": name, "file_name": f"train/{name}"} for name in SCENES}
    return {"all.json": json.dumps({"imgs": images, "anns": dict(enumerate(found))})}


def mmocr(instances):
    listed = [{"img_path": name, "instances": each} for name, each in instances.items()]
    return {"train.json": json.dumps({"metainfo": {"task_name": "textspotting"}, "data_list": listed})}


def wildreceipt():
    def anticlockwise(box):
        return np.ravel(corners(*box)[::-1]).tolist()

    rows = (
        {
            "file_name": name,
            "annotations": [{"box": anticlockwise(b), "text": t, "label": 1} for t, b in words],
        }
        for name, words in SCENES.items()
    )
    return {"train.txt": lines(rows)}


def cvat():
    def shape(text, x, y, width, height):
        place = f'xtl="{x}" ytl="{y}" xbr="{x + width}" ybr="{y + height}"'
        return f'<box label="sign" {place}><attribute name="Text">{escape(text)}</attribute></box>\n'

    images = (
        f'<image name="{n}">{"".join(shape(t, *b) for t, b in words)}</image>\n'
        for n, words in SCENES.items()
    )
    return {"annotations.xml": f"<annotations><version>1.1</version>\n{''.join(images)}</annotations>"}


def label_studio(results):
    tasks = [
        {"data": {"ocr": f"/data/upload/3/0a1b2c3d-{name}"}, "annotations": [{"result": each}]}
        for name, each in results.items()
    ]
    return {"export.json": json.dumps([*tasks, {"data": {"ocr": "unseen.png"}, "annotations": []}], indent=1)}


def regions(words):
    for number, (text, box) in enumerate(words):
        place = dict(
            zip(["x", "y", "width", "height"], 100 * np.divide(box, [WIDTH, HEIGHT] * 2), strict=True)
        )
        common = {"id": str(number), "original_width": WIDTH, "original_height": HEIGHT}
        yield common | {"type": "rectangle", "value": place}
        yield common | {"type": "textarea", "value": place | {"text": [text]}}


def hocr():
    def word(text, x, y, width, height):
        title = f"bbox {x} {y} {x + width} {y + height}"
        return f"<span class='ocrx_word' title='{title}'><span>{escape(text)}</span></span>"

    page = "<div class='ocr_page' title='image \"gone.tif\"'><span class='ocr_line'>{}</span></div>"
    return {
        f"{n[0]}.hocr": page.format("<br>".join(word(t, *b) for t, b in words)) for n, words in SCENES.items()
    }


def metadata_csv(separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [["My crops"], ["Text", "File_Name", "by"], *([word, name, "me"] for name, word in CROPS.items()), []]
    )
    return {"metadata.csv": text.getvalue().replace("\r", "")}


SCENE_FILES = {
    "PaddleOCR": paddle(),
    "COCO-Text": coco(lambda box: {"mask": np.ravel(np.array(corners(*box))[[0, 3, 2, 1]]).tolist()}),
    "TextOCR": coco(lambda box: {"points": flat(box)}),
    "MMOCR": mmocr(
        {name: [{"polygon": flat(b), "text": t} for t, b in words] for name, words in SCENES.items()}
    ),
    "WildReceipt": wildreceipt(),
    "CVAT": cvat(),
    "Label Studio": label_studio({name: list(regions(words)) for name, words in SCENES.items()}),
    "image folder": {
        "metadata.jsonl": lines({"file_name": n, "objects": objects(w)} for n, w in SCENES.items())
    },
    "hOCR": hocr(),
}
CROP_FILES = {
    "MMOCR": mmocr({name: [{"text": word}] for name, word in CROPS.items()}),
    "MMOCR lines": {"label.jsonl": lines({"filename": name, "text": word} for name, word in CROPS.items())},
    "Label Studio": label_studio({name: [{"value": {"text": [word]}}] for name, word in CROPS.items()}),
    "commas": metadata_csv(","),
    "semicolons": metadata_csv(";"),
    "tesstrain": {f"{name[0]}.gt.txt": word + "\n" for name, word in CROPS.items()},
}
SAVINGS = {"clean": str, "by Notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n"}


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("set").mkdir()
    for name in SCENES:
        sign(name)[0].save(f"set/{name}")


def saved(files, saving=str):
    for name, content in files.items():
        Path("set", name).write_bytes(saving(content).encode())
    return "set"


def check(location, kind):
    dataset = open_dataset(location)
    assert dataset.kind == kind
    assert [each.file.read() for each in dataset.samples] == [
        Path("set", name).read_bytes() for name in SCENES
    ]
    found = [[(each.text, np.round(each.polygon, 6).tolist()) for each in s.labels] for s in dataset.samples]
    scenes = [[(text, corners(*box)) for text, box in words] for words in SCENES.values()]
    assert found == (scenes if kind == "scenes" else [[(word, [])] for word in CROPS.values()])


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("format", SCENE_FILES)
def test_scenes(format, saving):
    check(saved(SCENE_FILES[format], SAVINGS[saving]), "scenes")
    if format != "hOCR":
        check(f"set/{next(iter(SCENE_FILES[format]))}", "scenes")


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("format", CROP_FILES)
def test_crops(format, saving):
    check(saved(CROP_FILES[format], SAVINGS[saving]), "words")


ROWS = {
    "scenes": [{"objects": objects(w)} for w in SCENES.values()],
    "words": [{"text": w} for w in CROPS.values()],
}


@pytest.mark.parametrize("kind", ROWS)
def test_parquet_and_shards(kind):
    Path("table").mkdir(), Path("shards").mkdir()
    images = [{"bytes": Path("set", name).read_bytes(), "path": name} for name in SCENES]
    pandas.DataFrame(ROWS[kind]).assign(image=images).to_parquet("table/train.parquet")
    check("table", kind), check("table/train.parquet", kind)
    for name, row in zip(SCENES, ROWS[kind], strict=True):
        label = Path(name).with_suffix(".json" if kind == "scenes" else ".txt")
        label.write_text(row.get("text") or json.dumps(row), encoding="utf-8")
        with tarfile.open(f"shards/{name[0]}.tar", "w") as shard:
            shard.add(f"set/{name}", name), shard.add(label)
    check("shards", kind)


def test_lmdb_and_one_that_is_cut_short():
    with lmdb.open("words") as database, database.begin(write=True) as writing:
        writing.put(b"num-samples", b"2")
        for number, (name, word) in enumerate(CROPS.items(), 1):
            writing.put(b"image-%09d" % number, Path("set", name).read_bytes())
            writing.put(b"label-%09d" % number, word.encode())
    check("words", "words")
    Path("cut").mkdir()
    Path("cut/data.mdb").write_bytes(Path("words/data.mdb").read_bytes()[:9000])
    with pytest.raises(UsageError, match=r"data\.mdb: .*cut short"):
        open_dataset("cut")


@pytest.mark.parametrize("format", SCENE_FILES)
def test_a_file_that_is_cut_short_is_refused_by_name(format):
    name, content = next(iter(SCENE_FILES[format].items()))
    with pytest.raises(UsageError, match=name):
        open_dataset(saved({name: content[:-25]}))


@pytest.mark.parametrize(
    "files",
    [
        {"coco.json": json.dumps({"images": [], "annotations": [], "categories": [{"name": "cat"}]})},
        {
            "a.xml": '<annotations><image name="a.png">'
            '<box label="car" xtl="1" ytl="1" xbr="2" ybr="2"/></image></annotations>'
        },
        {"metadata.jsonl": lines([{"file_name": "a.png", "label": 3}])},
        {"metadata.csv": "file_name,caption,by\na.png,a cat,me\n"},
    ],
)
def test_labels_of_other_things_are_refused(files):
    with pytest.raises(UsageError, match=next(iter(files))):
        open_dataset(saved(files))


def test_label_studio_finds_an_image_whose_url_has_no_suffix():
    task = {
        "data": {"image": "s3://bucket/scans/a"},
        "annotations": [{"result": list(regions([("OPEN", (1, 2, 30, 9))]))}],
    }
    Path("set/b.png").unlink()
    dataset = open_dataset(saved({"export.json": json.dumps([task])}))
    assert [sample.name for sample in dataset.samples] == ["a.png"]


def test_a_turned_box_turns_about_its_own_pivot():
    region = {"x": 50, "y": 50, "width": 10, "height": 10, "rotation": 90, "text": ["A"]}
    part = {"id": "1", "original_width": WIDTH, "original_height": HEIGHT, "value": region}
    saved(label_studio({"a.png": [part]}))
    box = '<box label="text" xtl="0" ytl="0" xbr="40" ybr="20" rotation="90"/>'
    saved({"b.xml": f'<annotations><image name="b.png">{box}</image></annotations>'})
    first, second = (np.round(each.labels[0].polygon).tolist() for each in open_dataset("set").samples)
    assert first == [[180, 80], [180, 116], [164, 116], [164, 80]]
    assert second == [[30, -10], [30, 30], [10, 30], [10, -10]]


@pytest.mark.needs("tesseract")
def test_tesseracts_own_hocr():
    for name in "ab":
        sign("FISH SHOP")[0].save(f"set/{name}.png")
        subprocess.run(["tesseract", f"set/{name}.png", f"set/{name}", "--psm", "7", "hocr"], check=True)
    assert [[label.text for label in each.labels] for each in open_dataset("set").samples] == [
        ["FISH", "SHOP"]
    ] * 2


@pytest.mark.parametrize(
    ("text", "kind", "protocols"),
    [
        ("FISH\nSHOP", "pages", ("bag-of-words", "cer", "wer")),
        ("Fish and chips", "words", ("bag-of-words", "cer", "wer", *FOR_CROPS)),
        ("THANKYOUFORSHOPPING", "words", ("cer", *FOR_CROPS)),
        ("Fish", "words", FOR_CROPS),
    ],
)
def test_labels_get_protocols_that_suit_them(text, kind, protocols):
    Path("many").mkdir()
    for number in range(30):
        Path(f"many/{number}.png").touch()
        Path(f"many/{number}.gt.txt").write_text(text)
    dataset = open_dataset("many")
    assert dataset.kind == kind
    assert choose_protocols(None, dataset, {"": Spotter()}, cut_out=False) == protocols


def test_error_rates_count_edits_whatever_the_readers_lines():
    def at(text, left, right):
        return Label(tuple(map(tuple, corners(left, 0, right - left, 10))), text)

    read = [at("Total", 0, 40), at("4.5O", 60, 100), at("x", 200, 210)]
    assert metrics.score("cer", [([at("TOTAL 4.50", 0, 100)], read)]).recall == 2 / 10
    assert metrics.score("wer", [([at("TOTAL 4.50", 0, 100)], read)]).recall == 2 / 2
    assert metrics.score("cer", [([at("TOTAL4.50", 0, 100)], read[:2])]).recall == 1 / 9
    assert metrics.score("bag-of-words", [([Label((), "4.5O\nTotal")], read[:2])]).hmean == 1
