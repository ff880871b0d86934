"""The shipped default, from pixels to a scene, on text drawn by Pillow."""

import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import textspot
from textspot import LocatedWord, Spotter, UsageError, Word, geometry, metrics, pixels
from textspot.cli import main
from textspot.datasets import degrade, open_dataset
from textspot.datasets.synthetic.fonts import BUNDLED
from textspot.models import Model
from textspot.storage.keys import key_of

FONT = str(BUNDLED / "DejaVuSans.ttf")


def sheet(text, size=36, shape=(480, 320)):
    image = Image.new("RGB", shape, "ivory")
    middle = shape[0] / 2, shape[1] / 2
    ImageDraw.Draw(image).multiline_text(middle, text, "navy", ImageFont.truetype(FONT, size), "mm", size / 2)
    return image


@pytest.mark.parametrize(
    "text",
    [
        "Open daily",
        "$1,249.50",
        "09:45-17:30",
        "AB-4417",
        "Crème brûlée",
        "Straße 12, €3",
        "7",
        "Tea & cake!",
    ],
)
def test_text_is_read_exactly(text):
    assert textspot.read(sheet(text)).text == text
    assert textspot.read(sheet(text), cropped=True).text == text


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 135, 180, 225, 270, 315])
def test_lines_are_read_in_order_at_any_angle(degrees):
    text = "Fresh bread\nbaked here\nevery morning"
    scene = textspot.read(sheet(text).rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="ivory"))
    assert scene.text == text
    assert all(abs((line.angle - degrees + 180) % 360 - 180) < 3 for line in scene.lines)


@pytest.mark.parametrize(
    ("text", "size", "shape"),
    [("Small print", 11, (640, 480)), ("Small print", 11, (2400, 1800)), ("GO", 400, (640, 480))],
)
def test_from_eight_pixels_high_to_the_full_frame(text, size, shape):
    assert textspot.read(sheet(text, size, shape)).text == text


def test_boxes_hug_the_ink_and_each_character_holds_its_own():
    image = np.asarray(sheet("HOTEL", 60))
    count, _, extents, centres = cv2.connectedComponentsWithStats((image[..., 0] < 128).astype(np.uint8))
    (word,) = textspot.read(image).words
    left, top = extents[1:, :2].min(0)
    right, bottom = (extents[1:, :2] + extents[1:, 2:4]).max(0)
    assert np.array(word.polygon) == pytest.approx(geometry.upright_box(left, top, right, bottom), abs=7)
    assert count == 6
    for char, centre in zip(word.chars, sorted(centres[1:].tolist()), strict=True):
        assert cv2.pointPolygonTest(np.array(char.polygon, np.float32), centre, False) > 0


def test_hard_shadows_change_nothing():
    shadowed, _ = degrade.shadows(np.asarray(sheet("Keep this\ndoor closed", 44)), (), 0.1, seed=3)
    assert textspot.read(shadowed).text == "Keep this\ndoor closed"


def test_another_script_is_located_but_left_unread():
    scene = textspot.read(sheet("ברוכים הבאים", 48))
    assert scene.words and scene.text == ""


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (700, 2), (480, 640)])
def test_blank_and_noisy_images_have_no_lines(shape):
    noise = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    assert textspot.read(noise).lines == textspot.read(noise * 0 + 200).lines == ()


class WholeImage:
    def detect(self, image):
        return [LocatedWord(geometry.upright_box(130, 140, 350, 180))]


class Shouting:
    def read(self, image, words):
        return [Word(text="HEY", polygon=word.polygon) for word in words]


def test_own_detectors_and_readers_work_with_ours():
    assert Spotter(detector=WholeImage()).read(sheet("Open daily")).text == "Open daily"
    assert Spotter(reader=Shouting()).read(sheet("Open daily")).text == "HEY HEY"


def test_a_pickled_spotter_reads_the_same():
    spotter = Spotter()
    assert pickle.loads(pickle.dumps(spotter)).read(sheet("Exit")) == spotter.read(sheet("Exit"))


def test_a_part_that_is_unknown_or_missing_is_wrong_usage():
    with pytest.raises(UsageError, match="no detector 'east'; choose from net"):
        Spotter(detector="east")
    with pytest.raises(UsageError, match="the model has no detector 'net'"):
        Spotter(model=Model("net", "none", {}))


def test_reading_imports_nothing_heavy():
    code = "import sys, numpy, textspot; textspot.read(numpy.zeros((9, 9, 3))); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "onnxruntime" in loaded
    assert not {"prefect", "dask", "zarr", "torch", "numba", "scipy", "sklearn"} & set(loaded)


def test_the_validation_photos_are_read_as_the_model_card_says(data):
    samples = open_dataset(data / "icdar2013/train", only=data / "held-out/validation.txt").samples
    pairs = [(sample.labels, textspot.read(pixels.load(sample.file.read()))) for sample in samples]
    assert metrics.score("deteval", pairs).hmean > 0.93
    assert metrics.score("end-to-end", pairs).hmean > 0.89


def test_a_model_without_a_detector_reads_cropped_words_and_says_so_otherwise():
    spotter = Spotter(model=Model("none", "net", Model.load().files))
    assert spotter.read(sheet("Exit"), cropped=True).text == "Exit"
    with pytest.raises(UsageError, match="--cropped"):
        spotter.read(sheet("Exit"))


def test_detection_alone_fills_an_icdar_zip(tmp_path):
    sheet("Exit").save(tmp_path / "a.png")
    assert (
        main(["read", str(tmp_path / "a.png"), "--reader", "none", "--out", str(tmp_path / "out.zip")]) == 0
    )
    assert len(zipfile.ZipFile(tmp_path / "out.zip").read("res_a.txt").split(b",")) == 8


@pytest.mark.parametrize(
    ("part", "change"),
    [("detector", {"min_score": 0.5}), ("reader", {"turn_margin": 0.5}), ("_corrector", {"unknown": 1.0})],
)
def test_a_parts_settings_are_in_the_identity(part, change):
    spotter = textspot.Spotter()
    before, changed = key_of(spotter.identity()), getattr(spotter, part)
    changed.settings = replace(changed.settings, **change)
    assert key_of(spotter.identity()) != before == key_of(textspot.Spotter().identity())
