"""The thesis's system with the shipped model, on drawn text whose ink is known."""

from pathlib import Path

import cv2
import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from textspot import LocatedWord, Spotter, geometry, metrics, pixels, stages
from textspot.datasets import open_dataset
from textspot.detect.phase import PhaseDetector, PhaseRegions
from textspot.detect.regions.candidates import CONTRASTS
from textspot.detect.regions.pairs import recover
from textspot.errors import UsageError
from textspot.export.masks import ink_mask
from textspot.models import Model

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")


def cover(text, size=52, font="DejaVuSans.ttf", angle=0):
    sheet = Image.new("L", (640, 560))
    face = ImageFont.truetype(FONTS / font, size)
    ImageDraw.Draw(sheet).multiline_text((320, 280), text, 255, face, anchor="mm", spacing=size // 3)
    return np.asarray(sheet.rotate(angle, Image.Resampling.BICUBIC)) / 255


def painted(ink, colour=(20, 20, 20), background=(230, 230, 230)):
    return (ink[..., None] * colour + (1 - ink[..., None]) * background).astype(np.uint8)


@pytest.fixture(scope="module")
def spotter():
    return Spotter("phase", "bof", correct=False)


@pytest.mark.parametrize("detector", ["phase", "phase-masks"])
@pytest.mark.parametrize("colours", [((20, 20, 20), (230, 230, 230)), ((250, 240, 200), (20, 40, 110))])
def test_lines_and_words_are_read_in_both_polarities(detector, colours):
    scene = Spotter(detector, "bof", correct=False).read(painted(cover("Fresh bread\nBAKED HERE"), *colours))
    assert scene.text == "Fresh bread\nBAKED HERE"


@pytest.mark.parametrize("angle", [-60, -30, 15, 45, 90, 180, -90])
def test_text_is_read_at_any_angle(spotter, angle):
    (line,) = spotter.read(painted(cover("GARDEN CENTRE", angle=angle))).lines
    assert line.text == "GARDEN CENTRE"
    assert abs((line.angle - angle + 180) % 360 - 180) < 3


@pytest.mark.parametrize("size", [14, 30, 150])
def test_a_box_hugs_the_ink_at_any_size(spotter, size):
    ink = cover("Market", size)
    (word,) = spotter.read(painted(ink)).words
    left, top, width, height = cv2.boundingRect((ink > 0.5).view(np.uint8))
    assert word.text == "Market"
    assert (
        np.abs(word.polygon - geometry.upright_box(left, top, left + width, top + height)).max()
        < 2 + size / 15
    )


def test_a_box_takes_in_the_dot_of_an_i(spotter):
    ink = cover("main course", 70)
    word = spotter.read(painted(ink)).words[0]
    assert word.polygon[0][1] <= np.flatnonzero(ink.max(1) > 0.5)[0] + 2


def test_glyphs_are_the_ink(spotter):
    ink = cover("STOP")
    image = painted(ink)
    mask = ink_mask(image, spotter.read(image)) > 0
    assert (mask & (ink > 0.5)).sum() / (mask | (ink > 0.5)).sum() > 0.85


def test_light_that_falls_twentyfold_along_a_line_changes_nothing(spotter):
    image = painted(cover("PLATFORM SEVEN")) * np.geomspace(1, 0.05, 640)[:, None]
    assert spotter.read(image.astype(np.uint8)).text == "PLATFORM SEVEN"


def test_most_words_are_read_across_a_hard_shadows_edge(spotter):
    (y, x), ink, texts = np.mgrid[:560, :640], cover("HARBOUR", 70, "DejaVuSans-Bold.ttf"), []
    for colours in (((40, 40, 40), (230, 230, 230)), ((250, 240, 200), (60, 80, 150))):
        for edge in (170, 255, 340, 465):
            light = np.where(x + 0.4 * (y - 280) > edge, 0.15, 1)[..., None]
            texts.append(spotter.read((painted(ink, *colours) * light).astype(np.uint8)).text)
    assert texts.count("HARBOUR") > len(texts) / 2, texts


def test_a_word_that_a_shadow_split_in_two_is_read_whole(spotter):
    ink = cover("HARBOUR", 70, "DejaVuSans-Bold.ttf")
    (word,) = spotter.detector.detect(painted(ink))
    left, top, right, bottom = *word.polygon.min(0), *word.polygon.max(0)
    gap = word.glyphs[3].left, word.glyphs[4].left
    halves = [
        LocatedWord(geometry.upright_box(left, top, gap[0], bottom), 0.9, word.glyphs[:3]),
        LocatedWord(geometry.upright_box(gap[1], top, right, bottom), 0.9, word.glyphs[4:]),
    ]
    image = painted(ink) * np.where(np.arange(640) > np.mean(gap), 0.15, 1)[:, None]
    assert [each.text for each in spotter.reader.read(image.astype(np.uint8), halves)] == ["HARBOUR"]


def test_weights_get_the_features_that_they_learnt_from():
    weights = dict(Model.load().weights("phase"))
    assert PhaseDetector(weights).proposer.feature_set == CONTRASTS
    with pytest.raises(UsageError, match="feature set 9"):
        PhaseDetector(weights | {"feature_set": np.array([9])})
    del weights["feature_set"]
    assert PhaseDetector(weights).proposer == PhaseRegions()


def test_text_with_no_contrast_in_grey_is_read(spotter):
    image = painted(cover("DANGER", 90, "DejaVuSans-Bold.ttf"), (220, 70, 70), (70, 146, 70))
    assert np.ptp(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)) <= 2
    assert spotter.read(image).text == "DANGER"


def test_touching_letters_are_parted(spotter):
    sheet, x = Image.new("L", (640, 200)), 100
    face = ImageFont.truetype(FONTS / "DejaVuSerif-Bold.ttf", 70)
    for char in "HARBOUR":
        ImageDraw.Draw(sheet).text((x, 50), char, 255, face)
        x += face.getlength(char) - 5
    ink = np.asarray(sheet) / 255
    assert cv2.connectedComponents((ink > 0.5).view(np.uint8))[0] - 1 < 4
    assert spotter.read(painted(ink)).text == "HARBOUR"


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "DejaVuSerif-Italic.ttf"])
@pytest.mark.parametrize("light", [False, True])
def test_a_word_cut_tight_to_its_ink_is_read_without_glyphs(spotter, font, light):
    ink = cover("Hotel", font=font)
    left, top, width, height = cv2.boundingRect((ink > 0.5).view(np.uint8))
    crop = painted(1 - ink if light else ink)[top : top + height, left : left + width]
    (word,) = spotter.read(crop, cropped=True).words
    assert word.text == "Hotel"
    lefts = [char.polygon[3][0] for char in word.chars]
    assert lefts == sorted(lefts)


def test_the_reader_drops_a_doubted_box_on_nothing_and_keeps_a_certain_one(spotter):
    image, box = painted(cover("")), geometry.upright_box(50, 50, 250, 100)
    words = spotter.reader.read(image, [LocatedWord(box, 0.6), LocatedWord(box, 1.0)])
    assert [(word.text, word.score) for word in words] == [("", 1.0)]


@given(st.sampled_from([1, 2, 7, 50, 300]), st.sampled_from([1, 3, 40, 400]), st.booleans())
def test_blank_and_noisy_images_of_any_shape_hold_no_text(spotter, height, width, noisy):
    image = np.random.default_rng(0).integers(0, 256 if noisy else 1, (height, width, 3), np.uint8)
    assert spotter.read(image).text == ""
    assert len(spotter.read(image, cropped=True).words) == 1


@given(st.lists(st.integers(-300, 900), min_size=8, max_size=8))
def test_the_reader_takes_any_quadrilateral(spotter, corners):
    located = LocatedWord(np.array(corners, np.float32).reshape(4, 2))
    (word,) = spotter.reader.read(painted(cover("EXIT")), [located])
    assert all(np.isfinite(char.polygon).all() for char in word.chars)


def test_recovery_spreads_from_neighbour_to_neighbour_and_no_further():
    seeds = np.array([False, False, True, False, False])
    assert recover(seeds, np.array([[0, 1], [1, 2], [3, 4]])).tolist() == [True, True, True, False, False]


def test_stored_stages_give_the_same_result_and_each_has_a_picture(spotter):
    class Keeper(stages.Observer):
        def __init__(self):
            self.kept, self.pictures = {}, {}

        def stage(self, name, depends_on, compute):
            if name not in self.kept:
                self.kept[name] = {key: array.copy() for key, array in compute().items()}
            return self.kept[name]

        def picture(self, name, draw):
            self.pictures[name] = draw()

    image, keeper = painted(cover("OPEN DAILY")), Keeper()
    with stages.observed_by(keeper):
        assert spotter.read(image) == spotter.read(image)
    assert list(keeper.kept) == ["phase", "regions", "descriptors"]
    assert list(keeper.pictures) == ["phase", "candidates", "kept", "recovered"]
    assert all(picture.dtype == np.uint8 and np.ptp(picture) > 100 for picture in keeper.pictures.values())


def test_validation_photos_are_read_as_well_as_the_model_card_says(data):
    spotter = Spotter("phase", "bof")
    samples = open_dataset(data / "icdar2013/train", only=[data / "held-out/validation.txt"]).samples
    pairs = [(sample.labels, spotter.read(pixels.load(sample.file.read()))) for sample in samples]
    assert metrics.score("deteval", pairs).hmean > 0.88
    assert metrics.score("end-to-end", pairs).hmean > 0.75
