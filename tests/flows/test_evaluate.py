import json
import re
import subprocess
from urllib.parse import unquote

import cv2
import numpy as np
import pytest
import xarray

from textspot import LocatedWord, UsageError, Word, geometry, stages
from textspot.cli import main
from textspot.datasets import Label
from textspot.datasets.saving import save_dataset
from textspot.flows import evaluate
from textspot.scene import Char, Glyph, as_polygon

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning")

BOX = as_polygon(geometry.upright_box(20, 30, 100, 50))
MARKUP = "<script>document.title='run'</script>"
TEXTS = ["OPEN", "OPEN", "OPEM", MARKUP]


class BarDetector:
    version = 1

    def detect(self, image):
        ink = image[..., 0] < 60
        stages.picture("ink", lambda: ink * np.uint8(255))
        if not ink.any():
            return []
        corners = cv2.boxPoints(cv2.minAreaRect(cv2.findNonZero(ink.view(np.uint8)))) + 0.5
        return [LocatedWord(corners, glyphs=(Glyph(0, 0, ink),))]

    def candidates(self, image):
        return np.array([[20, 30, 100, 50], [0, 0, 5, 5]])


class BlindDetector:
    version = 1

    def detect(self, image):
        return []


class OpenReader:
    version = 1

    def read(self, image, words):
        return [Word(text="OPEN", polygon=word.polygon, glyphs=word.glyphs) for word in words]


@pytest.fixture
def bars(tmp_path):
    """Four images of a bar, of which the first two are labelled as `OpenReader` reads them."""
    mask = np.zeros((80, 120), bool)
    mask[30:50, 20:100] = True
    images = [np.where(mask, number, 230).astype(np.uint8) for number in range(len(TEXTS))]
    labels = [[Label(BOX, text, chars=(Char(text=text, polygon=BOX),))] for text in TEXTS]
    save_dataset(tmp_path / "bars", [(image, own, mask) for image, own in zip(images, labels, strict=True)])
    return tmp_path / "bars"


@pytest.fixture
def run(cluster, bars, tmp_path):
    usual = {"detector": BarDetector(), "reader": OpenReader(), "correct": False, "store": tmp_path / "store"}
    return lambda dataset=bars, **options: evaluate(dataset, **usual | options)


def counts(outcome):
    return outcome.computed, outcome.reused, outcome.failed


def test_systems_are_compared_under_sweeps_and_the_scores_are_in_the_store(run, tmp_path):
    outcome = run(detector=[BarDetector(), BlindDetector()], sweep=["rotation=30", "brightness=90"])
    (group,) = (tmp_path / "store/scores").glob("*/*-*")
    table = xarray.open_zarr(group, consolidated=False).load()
    xarray.testing.assert_equal(table, outcome.table)
    assert table.condition.values.tolist() == ["clean", "rotation=30", "brightness=90"]
    seeing = table.sel(system="BarDetector+OpenReader")
    assert seeing.hmean.sel(protocol="iou").values.tolist() == [1, 1, 0]
    assert seeing.hmean.sel(protocol="end-to-end").values.tolist() == [0.5, 0.5, 0]
    assert (table.hmean_low <= table.hmean).all() and (table.hmean <= table.hmean_high).all()
    assert not table.hmean.sel(system="BlindDetector+OpenReader").any()
    assert outcome.scores["BarDetector+OpenReader end-to-end rotation=30"]["recall"] == 0.5


def test_only_an_image_whose_label_changed_is_read_again(run, bars):
    assert counts(run()) == (4, 0, 0)
    assert counts(run(protocol="word-spotting,icdar2003")) == (0, 4, 0)
    labels = bars / "labels.jsonl"
    labels.write_text(labels.read_text().replace("OPEM", "OPEN"))
    outcome = run()
    assert counts(outcome) == (1, 3, 0) and outcome.scores["end-to-end"]["hmean"] == 0.75


def test_a_broken_image_fails_and_its_labels_count_as_missed(run, bars):
    (bars / "000000.png").write_bytes(b"not a picture")
    outcome = run()
    assert counts(outcome) == (3, 0, 1) and list(outcome.failures) == ["000000.png"]
    assert (outcome.scores["iou"]["precision"], outcome.scores["iou"]["recall"]) == (1, 0.75)


def test_masks_and_candidates_are_scored(run):
    scores = run(protocol=["pixel", "candidates"], sweep="shear=0.3").scores
    assert scores["pixel"]["hmean"] == 1 and scores["pixel shear=0.3"]["hmean"] > 0.95
    assert (scores["candidates"]["recall"], scores["candidates"]["results_per_image"]) == (1, 2)


def test_cropped_scores_the_reader_alone(run):
    assert run(detector=BlindDetector(), cropped=True).scores["word-accuracy"]["recall"] == 0.5


def test_false_lines_are_counted_on_photos_without_text(run, bars):
    folder = (bars / "masks").rename(bars.parent / "no-text")
    assert run(folder).scores["false-lines"]["results_per_image"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "best"}, "no protocol 'best'"),
        ({"protocol": "deteval", "cropped": True}, "does not go with --cropped"),
        ({"protocol": "candidates", "detector": BlindDetector()}, "proposes characters"),
        ({"detector": "net,best"}, "no detector 'best'"),
        ({"timeout": 0}, "at least 1 second"),
        ({"sweep": "fog"}, "no sweep 'fog'"),
        ({"only": "gone.txt"}, "no such file"),
        ({"report": "s3://bucket/report"}, "local folder"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(bars, tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        evaluate(bars, store=tmp_path / "store", **options)
    assert not (tmp_path / "store").exists()


def test_a_list_that_excludes_nothing_gets_a_warning(bars, tmp_path):
    (tmp_path / "list.txt").write_text("other.png")
    with pytest.warns(UserWarning, match="names none"), pytest.raises(UsageError, match="no protocol"):
        evaluate(bars, exclude=tmp_path / "list.txt", protocol="best")


def test_the_command_scores_the_shipped_model_on_cropped_words(cluster, signs, tmp_path, capsys):
    labels = tmp_path / "gt.txt"
    labels.write_text("".join(f'{path}, "{path.stem}"\n' for path in signs.glob("*.png")))
    arguments = ["evaluate", str(labels), "--store", str(tmp_path / "store"), "--report", str(tmp_path)]
    assert main([*arguments, "--protocol", "character-accuracy"]) == 0
    assert re.search(r"net +clean +character-accuracy accuracy +\d", capsys.readouterr().out)
    assert main([*arguments, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["reused"] == 3 and record["scores"]["word-accuracy"]["labels"] == 3


@pytest.mark.needs("chromium")
def test_the_report_stands_alone_in_a_browser_worst_first(run, tmp_path):
    run(sweep="noise=20", report=tmp_path / "report")
    page = tmp_path / "report/index.html"
    assert list(page.parent.iterdir()) == [page]
    # The page allows no script, so a second page frames it and looks inside.
    (tmp_path / "probe.html").write_text(
        """<iframe src="report/index.html" width="1200" onload="const page = this.contentDocument;
        const all = (selector, show) => [...page.querySelectorAll(selector)].map(show);
        document.body.textContent = encodeURIComponent(JSON.stringify({
          widths: all('img', image => image.naturalWidth), names: all('img', image => image.alt),
          order: all('article h4', title => title.innerText.split(' ')[0]),
          causes: all('.cause', x => x.innerText),
          wrong: all('.wrong', x => x.innerText),
          scripts: page.scripts.length, overflow: page.body.scrollWidth > 1200}))"></iframe>"""
    )
    flags = [
        "--headless",
        "--no-sandbox",
        "--allow-file-access-from-files",
        "--disable-background-networking",
    ]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    dom = subprocess.run(
        [*command, (tmp_path / "probe.html").as_uri()], capture_output=True, text=True, timeout=120
    )
    seen = json.loads(unquote(re.search("<body>(.*)</body>", dom.stdout)[1]))
    assert all(seen["widths"]) and not seen["scripts"] and not seen["overflow"]
    assert seen["names"][:7] == [
        "Scores under noise",
        "error",
        "error",
        "Confusion matrix",
        "causes",
        "words",
        "ink",
    ]
    assert seen["causes"] == ["misread: 2"]
    assert set(seen["order"][:2]) == {"000002.png", "000003.png"}
    assert set(seen["wrong"]) == {"OPEM → OPEN", f"{MARKUP} → OPEN"}
