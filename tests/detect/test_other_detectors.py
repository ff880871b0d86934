"""`swt`, `colour` and `sparse`, with their shipped weights."""

import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from textspot import Spotter, geometry, metrics, stages
from textspot.datasets import Label, degrade
from textspot.evaluation.report_figures import as_svg
from textspot.scene import as_polygon

DETECTORS = ["swt", "colour", "sparse"]


def sign(ink, background):
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans:bold"), 44)
    image, labels = Image.new("RGB", (480, 240), background), []
    for text, corner in ("GARDEN", (60, 40)), ("Market", (90, 130)):
        ImageDraw.Draw(image).text(corner, text, ink, font)
        box = geometry.upright_box(*ImageDraw.Draw(image).textbbox(corner, text, font))
        labels.append(Label(as_polygon(box), text))
    return degrade.noise(np.asarray(image), labels, 2)


@pytest.mark.parametrize("reader", ["bof", "net"])
@pytest.mark.parametrize("detector", DETECTORS)
def test_signs_are_read_in_either_polarity_and_turned(detector, reader):
    spotter = Spotter(detector, reader)
    for image, labels in sign((30, 30, 40), (225, 220, 210)), degrade.rotation(*sign("white", "navy"), 25):
        assert metrics.tally("end-to-end", labels, spotter.read(image)) == (2, 2, 2, 2)


@pytest.mark.parametrize("detector", DETECTORS)
def test_blank_and_tiny_images_have_no_text(detector):
    spotter = Spotter(detector, "none")
    for shape in (200, 300, 3), (1, 1, 3), (3, 900, 3), (900, 2, 3):
        assert not spotter.read(np.full(shape, 128, np.uint8)).lines


@pytest.mark.parametrize("detector", DETECTORS)
def test_each_offers_a_picture_of_its_own_stage(detector):
    pictures = {}

    class Camera(stages.Observer):
        def picture(self, name, draw):
            pictures[name] = draw()

    with stages.observed_by(Camera()):
        Spotter(detector, "none").read(sign("black", "white")[0])
    assert pictures[detector].dtype == np.uint8 and pictures[detector].std() > 5


def test_colour_finds_text_that_differs_in_hue_alone():
    image, labels = sign((200, 90, 90), (60, 160, 100))
    assert np.asarray(Image.fromarray(image).convert("L")).std() < 2
    assert metrics.tally("iou", labels, Spotter("colour", "none").read(image)) == (2, 2, 2, 2)
    assert not Spotter("swt", "none").read(image).lines


def test_sparse_pictures_its_dictionaries_and_responses():
    dictionaries, responses = Spotter("sparse", "none").detector.figures().values()
    assert [axes.images[0].get_array().shape for axes in dictionaries.axes] == [(72, 72)] * 2
    assert [line.get_label() for line in responses.axes[0].lines] == ["text", "background"]
    assert as_svg(dictionaries) != as_svg(responses)
