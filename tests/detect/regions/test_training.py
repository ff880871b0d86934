"""What the detectors of regions learn from photos that have only word boxes."""

from pathlib import Path

import cv2
import matplotlib
import numpy as np
import pytest

from textspot import geometry
from textspot.datasets import Label, open_dataset
from textspot.datasets.examples import unpack
from textspot.datasets.saving import save_dataset
from textspot.datasets.synthetic.fonts import find_fonts
from textspot.detect.phase import PhaseDetector
from textspot.detect.regions.training import feature_tables, scenes
from textspot.errors import UsageError
from textspot.flows.plans import phase
from textspot.flows.plans.request import Request
from textspot.recognise.bof import training_characters as characters
from textspot.scene import as_polygon

WORDS = {"HOME": ((100, 200), 255), "MADE": ((470, 200), 0), "SOUP": ((100, 500), 255)}


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    """Light and dark words, the last marked as ignored, and a ring that is no text."""
    image, ink, labels = np.full((768, 1024, 3), 128, np.uint8), np.zeros((768, 1024), np.int16), []
    cv2.circle(image, (800, 550), 40, (0, 0, 0), 10)
    for number, (text, (corner, grey)) in enumerate(WORDS.items(), 1):
        mask = (
            cv2.putText(np.zeros(ink.shape, np.uint8), text, corner, cv2.FONT_HERSHEY_SIMPLEX, 3.5, 255, 9)
            > 127
        )
        image[mask], ink[mask] = grey, number
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        labels.append(
            Label(as_polygon(geometry.upright_box(left, top, left + width, top + height)), text, number == 3)
        )
    folder = tmp_path_factory.mktemp("photos")
    save_dataset(folder, [(image, labels, None)])
    return open_dataset(folder).samples, ink


def test_the_ink_of_each_box_is_found_in_either_polarity(photo):
    samples, ink = photo
    (scene,) = unpack(scenes.photographed(samples, spaced=True, varied=False, seed=[0]))
    for word in (1, 2):
        found, true = scene["ink"] == word, ink == word
        assert (found & true).sum() / (found | true).sum() > 0.85
    assert (scene["ink"][ink == 3] == scenes.IGNORED).all()
    assert scene["line_of_word"][0] == scene["line_of_word"][1] != scene["line_of_word"][2]


@pytest.mark.parametrize("seed", range(4))
def test_ink_and_boxes_move_together_when_a_photo_is_varied(photo, seed):
    (scene,) = unpack(scenes.photographed(photo[0], spaced=True, varied=True, seed=[seed], shaded=True))
    points = np.argwhere(scene["ink"] == 2)[::20, ::-1].astype(float).tolist()
    assert min(cv2.pointPolygonTest(scene["polygon"][1], point, True) for point in points) > -3


def test_letters_are_text_the_ring_is_not_and_an_ignored_word_teaches_nothing(photo):
    batch, proposer = (
        scenes.photographed(photo[0], spaced=True, varied=False, seed=[0]),
        PhaseDetector.proposer,
    )
    regions = feature_tables.measure_regions(batch, feature_tables.find_maps(batch, proposer), proposer)
    x, y = regions["outline"].mean(1).T
    text = regions["label"] == 1
    assert set(regions["word"][text]) == {0, 1}
    assert (y[text] < 210).all()
    assert set(regions["label"][(x > 700) & (y > 450)]) == {0}
    assert -1 in regions["label"][(x < 450) & (y > 400)]


def test_a_detector_with_nothing_to_learn_from_is_refused():
    with pytest.raises(UsageError, match="--scenes 0"):
        phase.plan(Request((), (), scenes=0))


def test_the_users_own_words_are_rendered():
    fonts = find_fonts(Path(matplotlib.get_data_path(), "fonts", "ttf"))
    assert (
        b"zugspitze" in characters.rendered(fonts, (), 2, [0], words=["Zugspitze"])["words"].tobytes().lower()
    )
