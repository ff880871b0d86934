import pytest

from textspot import Char, Word
from textspot.recognise.net.word_forms import in_usual_form

BOX = ((0, 0), (9, 0), (9, 9), (0, 9))


@pytest.mark.parametrize(
    ("seen", "doubtful", "second", "probability", "expected"),
    [
        ("RoW", "W", "w", 0.3, "Row"),
        ("14.D0", "D", "0", 0.3, "14.00"),
        ("RoW", "W", "w", 0.01, "RoW"),
        ("A7O1B", "O", "0", 0.3, "A7O1B"),
        ("ROW", "W", "w", 0.3, "ROW"),
    ],
)
def test_doubt_is_settled_towards_a_usual_form_and_certainty_is_kept(
    seen, doubtful, second, probability, expected
):
    chars = tuple(
        Char(text=char, polygon=BOX, score=1 - probability, alternatives=((second, probability),))
        if char == doubtful
        else Char(text=char, polygon=BOX)
        for char in seen
    )
    assert in_usual_form(Word(text=seen, polygon=BOX, chars=chars), 1.5).text == expected
