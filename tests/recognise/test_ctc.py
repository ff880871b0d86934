import numpy as np
import pytest

from textspot.recognise.net.ctc import decode


def symbols(*columns):
    probabilities = np.array([[column.get(char, 0) for char in "- ?ab"] for column in columns], float)
    return decode(probabilities, "- ?ab", np.arange(len(columns)))


def test_repeats_merge_unless_a_blank_parts_them():
    found = symbols(*({char: 1} for char in "-aa-a bb-"))
    assert [(symbol.text, symbol.place, symbol.space) for symbol in found] == [
        ("a", 1.5, 0),
        ("a", 4, 1),
        ("b", 6.5, 0),
    ]


def test_doubt_about_a_character_is_reported_with_its_rival():
    (symbol,) = symbols({"-": 1}, {"a": 0.7, "b": 0.3}, {"-": 1})
    assert (symbol.probability, symbol.alternatives) == (pytest.approx(0.7), (("b", 0.3),))


def test_a_nearly_seen_character_costs_completeness_but_a_wide_one_does_not():
    (missed,) = symbols({"a": 1}, {"-": 0.6, "b": 0.4})
    (wide,) = symbols({"a": 1}, {"-": 0.6, "a": 0.4})
    assert (missed.completeness, wide.completeness) == pytest.approx((0.6, 1))
