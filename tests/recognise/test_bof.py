import cv2
import numpy as np
import pytest
from sklearn.svm import SVC

from textspot import geometry
from textspot.recognise.bof import decoding
from textspot.recognise.bof.classifier import ALPHABET, class_table
from textspot.recognise.bof.svm import Svm, export_svm
from textspot.recognise.bof.windows import slice_strip
from textspot.recognise.normalising import cut_strip, deshear


def bars(shear=0.0, light=False):
    """Five bars in a box, as a strip."""
    image = np.full((100, 260, 3), 200, np.uint8)
    for left in range(45, 220, 40):
        corners = geometry.upright_box(left, 30, left + 10, 70)
        corners[:, 0] += shear * (50 - corners[:, 1])
        cv2.fillPoly(image, [corners.round().astype(np.int32)], (40, 40, 40))
    return cut_strip(255 - image if light else image, geometry.upright_box(35, 30, 225, 70))


def probabilities(*guesses):
    rows = np.zeros((len(guesses), len(ALPHABET) + 1))
    for row, guess in zip(rows, guesses, strict=True):
        row[[ALPHABET.index(char) for char in guess]] = list(guess.values())
    return rows


@pytest.mark.parametrize("classes", [2, 3, 11])
def test_plain_arrays_give_scikit_learns_decision_function(classes):
    rng = np.random.default_rng(0)
    labels = np.arange(400) % classes
    features = (rng.normal(0, 20, (classes, 6))[labels] + rng.normal(0, 12, (400, 6))).astype(np.int8)
    machine = SVC(gamma=1e-3, C=3, decision_function_shape="ovo").fit(features[:300], labels[:300])
    svm, expected = Svm(export_svm(machine)), machine.decision_function(features)
    np.testing.assert_allclose(
        svm.decision_function(features), -expected[:, None] if classes == 2 else expected, atol=5e-3
    )
    probabilities = svm.coupled(svm.decision_function(features), 4.0)
    assert probabilities.sum(1) == pytest.approx(1, abs=1e-5)
    assert (probabilities.argmax(1) == machine.predict(features)).mean() > 0.97


@pytest.mark.parametrize("light", [False, True])
@pytest.mark.parametrize("shear", [0, 0.3, -0.25])
def test_a_strip_has_dark_upright_ink(shear, light):
    strip = deshear(bars(shear, light))
    assert strip.grey[strip.ink].mean() < strip.grey[~strip.ink].mean() - 100
    slices = slice_strip(strip)
    boxes = slices.boxes_of(slices.pieces())
    assert boxes[:, 2] - boxes[:, 0] == pytest.approx([9] * 5, abs=2)
    middles = strip.in_image((boxes[:, :2] + boxes[:, 2:]) / 2)
    assert middles[:, 0] == pytest.approx(np.arange(50.5, 220, 40), abs=1.5)


def test_neighbours_settle_what_shape_cannot():
    slices = slice_strip(bars())
    windows = slices.pieces()
    pairs = decoding.count_pairs(["HOUSE", "DOORS", "SOON", "2010", "305", "100"] * 50)
    either = {"0": 0.5, "O": 0.5}

    def read(*guesses):
        return "".join(
            ALPHABET[char]
            for _, char in decoding.best_reading(slices, windows, probabilities(*guesses), pairs)
        )

    assert read({"D": 1}, either, either, {"R": 1}, {"S": 1}) == "DOORS"
    assert read({"2": 1}, either, either, {"1": 1}, either) == "20010"


def test_a_known_text_is_aligned_past_clutter():
    slices = slice_strip(bars())
    guesses = probabilities({"A": 0.9}, {}, {"b": 0.6}, {"C": 0.8}, {})
    assert decoding.align(slices, slices.pieces(), guesses, "ABC") == [0, 2, 3]
    assert decoding.align(slices, slices.pieces(), guesses, "ABCDEF") == []


@pytest.mark.parametrize("classes", [62, 49])
def test_letters_and_digits_make_the_stated_number_of_classes(classes):
    assert len(set(class_table(classes)[:62])) == classes
