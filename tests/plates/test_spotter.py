import json
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from shapely import Polygon

from textspot import UsageError, geometry
from textspot.cli import main
from textspot.factory import spotter_for
from textspot.io.typeface import dejavu
from textspot.plates import PlateSpotter, sift
from textspot.plates.clustering import CLUSTERINGS


def car(*rows, background="white", ink="black", angle=0, stickers=True):
    """A grey boot with a plate, a make and a dealer's number; and the plate's corners."""
    image = Image.new("RGB", (640, 480), (90, 95, 105))
    pen = ImageDraw.Draw(image)
    box = (205, 260, 435, 312) if len(rows) == 1 else (250, 240, 390, 330)
    pen.rectangle(box, background)
    for index, row in enumerate(rows):
        pen.text((320, 287 + 41 * index - 22 * (len(rows) - 1)), row, ink, dejavu(42, "SansMono-Bold"), "mm")
    if stickers:
        pen.text((60, 70), "CALIFORNIA", "white", dejavu(48, "Sans-Bold"))
        pen.text((330, 400), "Tel 555 0123 456", "white", dejavu(28))
    turn = cv2.getRotationMatrix2D((320, 240), angle, 1)
    turned = cv2.warpAffine(np.asarray(image), turn, image.size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(turned, (0, 0), 0.8), cv2.transform(geometry.upright_box(*box)[None], turn)[0]


def iou(one, other):
    return (Polygon(one) & Polygon(other)).area / (Polygon(one) | Polygon(other)).area


@pytest.fixture(scope="module")
def spotter():
    return PlateSpotter()


@pytest.mark.parametrize(
    ("rows", "look", "text"),
    [
        (["AB12 CDE"], {}, "AB12CDE"),
        (["KT-482-X"], {"background": "gold", "angle": 20}, "KT482X"),
        (["SGX 7359"], {"background": "black", "ink": "white", "angle": -8}, "SGX7359"),
        (["AB12", "CDE"], {}, "AB12CDE"),
        (["KA53", "M2847"], {"background": "gold", "angle": 10}, "KA53M2847"),
    ],
)
def test_the_plate_wins_over_stickers_and_is_outlined_whole(spotter, rows, look, text):
    image, corners = car(*rows, **look)
    (plate,) = spotter.read(image).lines
    assert plate.text == plate.words[0].text == text
    assert iou(plate.polygon, corners) > 0.75
    assert plate.angle == pytest.approx(look.get("angle", 0), abs=3)


def test_two_cars_give_two_plates(spotter):
    both = np.hstack([car("AB12 CDE")[0], car("XY65 KLM")[0]])
    assert {line.text for line in spotter.read(both).lines} == {"AB12CDE", "XY65KLM"}


@pytest.mark.parametrize("locator", ["text", "sift"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (240, 320)])
def test_a_blank_photo_has_no_plate(locator, shape):
    assert PlateSpotter(locator=locator).read(np.full(shape, 128, np.uint8)).lines == ()


def test_a_cropped_plate(spotter):
    assert spotter.read(car("AB12 CDE")[0][260:312, 205:435], cropped=True).text == "AB12CDE"


@pytest.mark.parametrize("clustering", CLUSTERINGS)
def test_sift_grows_the_plate_from_its_characters(clustering):
    image, corners = car("AB12 CDE", stickers=False)
    assert iou(sift.locate(image, clustering), corners) > 0.8


def test_the_command_with_sift_and_a_pattern(tmp_path, capsys):
    Image.fromarray(car("B0I2 CDE", stickers=False)[0]).save(tmp_path / "car.png")
    options = ["--locator", "sift", "--pattern", "999-AAA", "--pattern", "AA99 AAA", "--format", "jsonl"]
    assert main(["plates", str(tmp_path / "car.png"), *options]) == 0
    assert [line["text"] for line in json.loads(capsys.readouterr().out)["lines"]] == ["BO12CDE"]


def test_it_pickles_and_its_options_are_part_of_its_identity(spotter):
    assert pickle.loads(pickle.dumps(spotter)).identity() == spotter.identity()
    assert PlateSpotter(patterns="AA99").identity() != spotter.identity()


@pytest.mark.parametrize(
    "options",
    [
        {"patterns": ["AA99"]},
        {"plates": True, "lexicon": ["a"]},
        {"plates": True, "locator": "hog"},
        {"plates": True, "patterns": ["AB12"]},
    ],
)
def test_options_that_cannot_work_are_refused(options):
    with pytest.raises(UsageError):
        spotter_for(**options)


@pytest.mark.parametrize("cropped", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (700, 2), (17, 31)])
def test_noise_of_any_shape_gives_a_valid_record(spotter, shape, cropped):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    record = json.loads(json.dumps(spotter.read(noise, cropped=cropped).to_record(), allow_nan=False))
    assert (record["height"], record["width"]) == shape
