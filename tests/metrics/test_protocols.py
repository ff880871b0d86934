import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import geometry, metrics
from textspot.datasets import Label
from textspot.metrics import GroundTruth, MatchCounts, Prediction, Totals, tally
from textspot.scene import Char, as_polygon


def box(left, right, text="word", top=0, bottom=10, **more):
    return Label(as_polygon(geometry.upright_box(left, top, right, bottom)), text, **more)


def turned(degrees, **more):
    axes = geometry.text_axes([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    return Label(as_polygon(geometry.upright_box(-50, -5, 50, 5) @ axes), **more)


def masks(true, marked):
    return GroundTruth((), mask=true), Prediction((), (), marked)


@pytest.mark.parametrize(
    ("protocol", "labels", "results", "expected"),
    [
        ("deteval", [box(0, 99)], [box(0, 79)], (1, 1, 1, 1)),
        ("deteval", [box(0, 99)], [box(0, 78)], (0, 1, 0, 1)),
        ("deteval", [box(0, 99)], [box(0, 45), box(55, 99)], (0.8, 1, 1.6, 2)),
        ("deteval", [box(0, 45), box(55, 99)], [box(0, 99)], (2, 2, 1, 1)),
        ("deteval", [box(0, 99, ignore=True)], [box(0, 20), box(90, 150)], (0, 0, 0, 1)),
        ("iou", [box(0, 100)], [box(0, 50)], (0, 1, 0, 1)),
        ("iou", [box(0, 100, "")], [box(0, 51, ""), box(0, 100)], (1, 1, 1, 2)),
        ("iou", [box(0, 100)], [Label(((0, 0), (100, 10), (100, 0), (0, 10))), box(5, 5)], (0, 1, 0, 2)),
        ("icdar2003", [box(0, 100)], [box(50, 200)], (0.25, 1, 0.25, 1)),
        ("td500", [turned(0)], [turned(20)], (1, 1, 1, 1)),
        ("td500", [turned(0)], [turned(25)], (0, 1, 0, 1)),
        ("td500", [turned(44)], [turned(46)], (1, 1, 1, 1)),
        ("td500", [box(-5, 5, top=-50, bottom=50)], [turned(-88)], (1, 1, 1, 1)),
        ("td500", [turned(0, ignore=True), turned(40, ignore=True)], [turned(180)], (1, 1, 1, 1)),
        ("false-lines", [box(0, 9)], [box(0, 20), box(50, 60)], (0, 0, 0, 1)),
        ("end-to-end", [box(0, 9, "(Open)")], [box(0, 9, "OPEN")], (1, 1, 1, 1)),
        ("end-to-end", [box(0, 9, "Open")], [box(0, 9, "Open!")], (0, 1, 0, 1)),
        ("end-to-end", [box(0, 9), box(20, 29, "")], [box(0, 9, ""), box(20, 29)], (0, 1, 0, 0)),
        (
            "word-spotting",
            [box(0, 9, "Joe's"), box(20, 29, "A1")],
            [box(0, 9, "JOE"), box(20, 29)],
            (1, 1, 1, 1),
        ),
        ("read", [box(0, 100, "Open")], [box(0, 100, "shut"), box(0, 21, '"open!')], (1, 1, 1, 2)),
        ("word-accuracy", [Label((), "Joe's")], [box(0, 9, "JOES")], (1, 1, 1, 1)),
        ("word-accuracy-exact", [Label((), "a b")], [box(0, 9, "a"), box(20, 29, "B")], (0, 1, 0, 1)),
        ("character-accuracy", [box(0, 9, "Open"), box(20, 29, "up")], [box(0, 9, "0pen")], (3, 6, 3, 6)),
        ("character-accuracy-49", [Label((), "0ca")], [box(0, 9, "oCA")], (2, 3, 2, 3)),
        ("plate-accuracy", [box(0, 9, "AB012")], [box(50, 59, "ab-O12")], (1, 1, 1, 1)),
        ("plate-accuracy", [box(0, 9, "AB012")], [box(0, 9, "X"), box(0, 9, "AB012")], (0, 1, 0, 1)),
    ],
)
def test_known_tallies(protocol, labels, results, expected):
    assert tally(protocol, labels, results) == pytest.approx(expected)


@pytest.mark.parametrize(
    "protocol", ["deteval", "iou", "icdar2003", "td500", "end-to-end", "word-spotting", "read"]
)
@given(starts=st.lists(st.integers(0, 99), min_size=1, max_size=8), shift=st.integers(-30, 30))
def test_shares_stay_within_bounds_and_labels_match_themselves(protocol, starts, shift):
    apart = [box(30 * start, 30 * start + 20) for start in set(starts)]
    assert tally(protocol, apart, apart[::-1]).hmean == 1
    assert tally(protocol, apart, []) == (0, len(apart), 0, 0)
    crowded = tally(protocol, [box(x, x + 20) for x in starts], [box(x + shift, x + 30) for x in starts])
    assert 0 <= crowded.precision <= 1 and 0 <= crowded.recall <= 1


def test_a_tight_candidate_matches_a_word_high_cell_and_a_speck_does_not():
    cells = tuple(Char(text="a", polygon=box(left, left + 10, bottom=20).polygon) for left in (0, 10))
    labels, found = (
        [box(0, 20, chars=cells)],
        Prediction((), (), candidates=np.array([[1, 6, 9, 16], [10, 9, 20, 12]])),
    )
    assert tally("candidates", labels, found) == (1, 2, 1, 2)
    assert tally("candidates-iou", labels, found).recalled == 0


def test_mask_protocols_tell_whole_broken_and_bloated_characters_apart():
    true, marked = np.zeros((2, 60, 100), bool)
    true[10:50, 10:16] = true[10:50, 40:46] = true[10:50, 70:76] = True
    marked[10:50, 10:17] = marked[10:36, 40:46] = marked[10:50, 64:82] = True
    assert tally("pixel", *masks(true, marked)) == (636, 720, 636, 1156)
    assert tally("atom", *masks(true, marked)) == (1, 3, 1, 3)
    assert tally("cvl", *masks(true, marked)) == (2, 3, 2, 3)


@pytest.mark.parametrize("protocol", ["pixel", "atom", "cvl"])
def test_mask_protocols_take_blank_masks(protocol):
    blank, full = np.zeros((5, 5), bool), np.ones((5, 5), bool)
    assert tally(protocol, *masks(blank, blank)) == (0, 0, 0, 0)
    assert tally(protocol, *masks(full, blank)).recall == 0
    assert tally(protocol, *masks(full, full)).hmean == 1


def totals_of(named_tallies):
    totals = Totals()
    for name, counts in named_tallies:
        totals.add(str(name), MatchCounts(*counts))
    return totals


def test_summed_and_averaged_rates_are_those_of_ikicas_example():
    totals = totals_of(enumerate([(4, 4, 4, 4), (200, 400, 200, 200)]))
    assert totals.score().recall == pytest.approx(204 / 404)
    assert totals.score(averaged=True).recall == pytest.approx(0.75)


def test_the_interval_is_the_binomial_one_whatever_the_order():
    images = [(number, (number % 2, 1, number % 2, 1)) for number in range(400)]
    score = totals_of(images).score()
    assert score.intervals["recall"] == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.008)
    assert totals_of(images[::-1]).score() == score


def test_no_images_score_zero():
    assert metrics.score("iou", []).hmean == 0
