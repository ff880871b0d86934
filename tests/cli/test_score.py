import json

import numpy as np
import pytest
from PIL import Image

from textspot.cli import main

ROW = '10,20,50,40,"OPEN"\n'


def score(capsys, *arguments):
    assert main(["score", *map(str, arguments), "--json", "--per-image"]) == 0
    return json.loads(capsys.readouterr().out)


def write_results(path, **texts_by_source):
    polygon = [[10, 20], [50, 20], [50, 40], [10, 40]]
    records = [
        {"source": source, "lines": [{"text": text, "polygon": polygon}]}
        for source, text in texts_by_source.items()
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def labels(tmp_path):
    for name in ("a/gt_1.txt", "b/gt_1.txt", "b/gt_2.txt"):
        (tmp_path / "labels" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "labels" / name).write_text(ROW)
    return tmp_path / "labels"


@pytest.mark.parametrize(
    ("folder", "protocol"),
    [
        ("icdar2013-boxes", "deteval"),
        ("icdar2013-words", "end-to-end"),
        ("icdar2013-words", "word-spotting"),
        ("icdar2015-quads", "iou"),
    ],
)
def test_the_official_figures(data, capsys, folder, protocol):
    folder = data / "scoring" / folder
    official = json.loads((folder / "expected.json").read_text())[protocol.replace("-", "_")]
    ours = score(capsys, folder / "gt.zip", folder / "submission.zip", "--protocol", protocol)
    assert {name: ours[name] for name in official["all"]} == pytest.approx(official["all"], abs=1e-9)
    assert ours["per_image"].keys() == official["per_image"].keys()
    for image, figures in official["per_image"].items():
        assert {name: ours["per_image"][image][name] for name in figures} == pytest.approx(figures, abs=1e-9)


def test_results_join_by_path_or_else_by_stem(labels, tmp_path, capsys):
    sources = {"/photos/a/1.jpg": "OPEN", "b\\1.jpg": "SHUT", "elsewhere/2.png": "OPEN"}
    scores = score(
        capsys, labels, write_results(tmp_path / "out.json", **sources), "--protocol", "end-to-end"
    )
    assert {name: own["hmean"] for name, own in scores["per_image"].items()} == {"a/1": 1, "b/1": 0, "b/2": 1}


@pytest.mark.filterwarnings("default")
def test_an_image_without_a_result_is_missed_and_said_so(labels, tmp_path, capsys):
    results = write_results(tmp_path / "out.jsonl", **{"2.jpg": "", "3.jpg": ""})
    assert main(["score", str(labels), str(results)]) == 0
    out, err = capsys.readouterr()
    assert "1.0000  0.3333  0.5000  all" in out
    assert "2 labelled images have no result" in err and "left out 1 results" in err


@pytest.mark.parametrize(
    ("sources", "protocol", "message"),
    [
        (["1.jpg"], "iou", "could be a/1 or b/1"),
        (["x/2.jpg", "y/2.jpg"], "iou", "b/2 has two results"),
        (["9.jpg"], "iou", "no result names a labelled image"),
        ([], "iou", "no results in a known format"),
        (["2.jpg"], "pixel", "needs labels with masks"),
        (["2.jpg"], "best", "no protocol 'best'"),
    ],
)
def test_what_cannot_be_scored_gets_one_line(labels, tmp_path, capsys, sources, protocol, message):
    results = write_results(tmp_path / "out.jsonl", **dict.fromkeys(sources, "OPEN"))
    assert main(["score", str(labels), str(results), "--protocol", protocol]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.filterwarnings("default")
def test_td500_labels_without_their_photos_get_a_warning(tmp_path, capsys):
    (tmp_path / "1.gt").write_text("0 0 10 20 40 20 0")
    assert main(["score", str(tmp_path), str(tmp_path), "--protocol", "td500"]) == 0
    assert "without the photos" in capsys.readouterr().err


def test_two_folders_of_masks(tmp_path, capsys):
    for name, right in ("labels/1_GT.png", 30), ("results/1.png", 20):
        mask = np.zeros((40, 40), bool)
        mask[10:20, 10:right] = True
        (tmp_path / name).parent.mkdir()
        Image.fromarray(mask).save(tmp_path / name)
    scores = score(capsys, tmp_path / "labels", tmp_path / "results", "--protocol", "pixel")
    assert (scores["precision"], scores["recall"]) == (1, 0.5)


def test_the_table_ends_with_the_headline(labels, capsys):
    assert main(["score", str(labels), str(labels)]) == 0
    assert capsys.readouterr().out.endswith("deteval F 100.00 (95% interval 100.00 to 100.00; 3 images)\n")
