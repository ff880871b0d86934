import numpy as np

from textspot import LocatedWord, Spotter, Word, geometry
from textspot.export.records import words
from textspot.labelling import Agreement, View, label


class DarkBox:
    def detect(self, image):
        rows, columns = np.nonzero(image[..., 0] < 60)
        return [
            LocatedWord(geometry.upright_box(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
        ]


class InTurn:
    """Reads the next of its texts in each view. A space parts the box in two."""

    def __init__(self, texts):
        self.texts = iter(texts)

    def read(self, image, located):
        pieces = next(self.texts).split()
        quads = (
            geometry.portion(located[0].polygon, n / len(pieces), (n + 1) / len(pieces))
            for n in range(len(pieces))
        )
        return [Word(text=text, polygon=quad, score=0.9) for text, quad in zip(pieces, quads, strict=True)]


def labels(*texts):
    photo = np.full((100, 300, 3), 255, np.uint8)
    photo[30:60, 40:240] = 0
    views = tuple(View(0, 1 / (1 + number), 1) for number in range(len(texts)))
    record = label(Spotter(DarkBox(), InTurn(texts), correct=False), photo, Agreement(views))
    return [(word["text"], "ignore" in word) for word in words(record)]


def test_a_word_needs_two_views_and_a_clear_lead():
    assert labels("OPEN", "0PEN", "OPEN") == [("OPEN", False)]
    assert labels("OPEN", "", "") == [("OPEN", True)]
    assert labels("OPEN", "0PEN", "OPEN", "0PEN") == [("OPEN", True)]


def test_a_text_that_is_cut_two_ways_is_labelled_once():
    assert labels("AB CD EF", "ABCDEF", "ABCDEF", "ABCDEF") == [("ABCDEF", False)]
    assert all(is_ignored for _, is_ignored in labels("AB CD EF", "AB CD EF", "ABCDEF", "ABCDEF"))
