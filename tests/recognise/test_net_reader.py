import numpy as np
import pytest

from textspot import LocatedWord, Spotter, geometry


@pytest.mark.parametrize(("first", "text", "looks"), [(0.99, "ab", 1), (0.6, "ah", 4)])
def test_other_looks_outvote_only_a_doubtful_character(first, text, looks):
    reader, widths = Spotter().reader, []
    a, b, h = map(reader.classes.index, "abh")

    def network(light):
        chances = np.full((light.shape[-1] // 4, len(reader.classes)), 1e-9)
        chance = 0.1 if widths else first
        chances[:, 0] = 1
        chances[2, [0, a]], chances[5, [0, b, h]] = (1e-9, 1), (1e-9, chance, 1 - chance)
        widths.append(light.shape[-1])
        return np.log(chances).T[:, None]

    reader._network = network
    reader.settings = type(reader.settings)(sure_way_up=0)
    image = np.zeros((60, 900, 3), np.uint8)
    (word,) = reader.read(image, [LocatedWord(geometry.upright_box(10, 10, 810, 40))])
    assert (word.text, len(widths)) == (text, looks)
    assert all(width < widths[0] / 4 for width in widths[1:])
