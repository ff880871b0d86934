import numpy as np
import pytest

from textspot import Char, geometry
from textspot.plates import patterns
from textspot.plates.clustering import CLUSTERINGS
from textspot.plates.registration import without_badges
from textspot.plates.rows import text_likeness


def chars(text, doubtful=None, alternatives=()):
    box = geometry.upright_box(0, 0, 1, 1)
    return [
        Char(text=char, polygon=box, score=0.4, alternatives=alternatives)
        if index == doubtful
        else Char(text=char, polygon=box)
        for index, char in enumerate(text)
    ]


def text_of(read):
    return "".join(char.text for char in read)


@pytest.mark.parametrize(
    ("read", "forms", "text"),
    [
        (chars("0I1OAB1"), ["AA99AAA"], "OI10ABI"),
        (chars("I23ABC"), ["AAA999", "999-aaa"], "123ABC"),
        (chars("A8C123"), ["AAA999"], "ABC123"),
        (chars("AB1X3", 3, (("7", 0.2),)), ["AA999"], "AB173"),
        (chars("ERK123AB", 0), ["AA999AA"], "RK123AB"),
        (chars("O0"), ["??"], "O0"),
    ],
)
def test_a_pattern_settles_what_looks_alike(read, forms, text):
    fit, conformed = patterns.conform(read, patterns.parse(forms))
    assert fit > 0 and text_of(conformed) == text


@pytest.mark.parametrize("text", ["XYZWKM", "AB1", ""])
def test_a_pattern_is_not_forced_on_another_plate(text):
    fit, conformed = patterns.conform(chars(text), ["AAA999"])
    assert (fit, text_of(conformed)) == (0, text)


def test_a_badge_is_dropped_and_a_doubtful_zero_is_not():
    assert text_of(without_badges(chars("8RK123AB", 0))) == "RK123AB"
    assert text_of(without_badges(chars("012ABC", 0, (("O", 0.4),)))) == "012ABC"


@pytest.mark.parametrize(
    "other", ["TEXAS", "Missouri", "555 0123 456", "2014-06-16", "12:45:07", "www.cars4.com", "320d"]
)
def test_a_registration_looks_more_like_a_plate_than_other_text_on_a_car(other):
    assert text_likeness("7ABC123") > 3 * text_likeness(other)


@pytest.mark.parametrize("name", CLUSTERINGS)
def test_the_largest_cluster_is_the_dense_one(name):
    dense = np.random.default_rng(0).normal((300, 300), (15, 5), (12, 2))
    strays = [(20, 20), (600, 30), (30, 450), (620, 460)]
    labels = CLUSTERINGS[name](np.vstack([dense, strays]))
    assert np.flatnonzero(labels == np.bincount(labels).argmax()).tolist() == list(range(12))
    assert CLUSTERINGS[name](np.ones((3, 2))).tolist() == [0, 0, 0]
