import numpy as np
import pytest

from textspot.recognise.ctc import decode


def columns(*rows):
    return np.array([[row.get(char, 0) for char in "-ab"] for row in rows], float)


def test_repeats_merge_unless_a_blank_parts_them():
    symbols = decode(columns(*({char: 1} for char in "-aa-abb-")), "-ab")
    assert [(symbol.text, symbol.column) for symbol in symbols] == [("a", 2), ("a", 4.5), ("b", 6)]


def test_doubt_about_a_character_is_reported_with_its_rival():
    (symbol,) = decode(columns({"-": 1}, {"a": 0.7, "b": 0.3}, {"-": 1}), "-ab")
    assert (symbol.probability, symbol.rivals) == (pytest.approx(0.7), (("b", 0.3),))


def test_a_nearly_seen_character_costs_completeness_but_a_wide_one_does_not():
    (missed,) = decode(columns({"a": 1}, {"-": 0.6, "b": 0.4}), "-ab")
    (wide,) = decode(columns({"a": 1}, {"-": 0.6, "a": 0.4}), "-ab")
    assert (missed.completeness, wide.completeness) == pytest.approx((0.6, 1))
