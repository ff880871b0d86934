import numpy as np
import pytest

from textspot import LocatedWord, Spotter, geometry


@pytest.mark.parametrize(("first", "text", "views"), [(0.99, "ab", 1), (0.6, "ah", 4)])
def test_other_looks_outvote_only_a_doubtful_character(first, text, views):
    reader, widths = Spotter().reader, []
    a, b, h = map(reader.classes.index, "abh")

    def network(light):
        probabilities = np.full((light.shape[-1] // 4, len(reader.classes)), 1e-9)
        probability = 0.1 if widths else first
        probabilities[:, 0] = 1
        probabilities[2, [0, a]], probabilities[5, [0, b, h]] = (
            (1e-9, 1),
            (1e-9, probability, 1 - probability),
        )
        widths.append(light.shape[-1])
        return np.log(probabilities).T[:, None]

    reader._strips.network = network
    reader.settings = type(reader.settings)(confident_way_up=0)
    image = np.zeros((60, 900, 3), np.uint8)
    (word,) = reader.read(image, [LocatedWord(geometry.upright_box(10, 10, 810, 40))])
    assert (word.text, len(widths)) == (text, views)
    assert all(width < widths[0] / 4 for width in widths[1:])
