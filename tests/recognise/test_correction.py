from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import geometry
from textspot.recognise.correction import Corrector
from textspot.scene import Char, Word

ENGLISH = Corrector()


def word(text, score=0.99, doubt=None, alternatives=(), gap_at=None):
    """`doubt` is the place of a character that was read with a probability of 0.45."""
    lefts = [10 * index + (6 if gap_at and index >= gap_at else 0) for index in range(len(text))]
    chars = tuple(
        Char(
            text=char,
            polygon=geometry.upright_box(left, 0, left + 9, 14),
            score=0.45 if index == doubt else score,
            alternatives=alternatives if index == doubt else (),
        )
        for index, (char, left) in enumerate(zip(text, lefts, strict=True))
    )
    return Word(text=text, raw=text, polygon=geometry.upright_box(0, 0, lefts[-1] + 9, 14), chars=chars)


def corrected(read, corrector=ENGLISH):
    return " ".join(each.text for each in corrector.correct(read))


@pytest.mark.parametrize(
    ("read", "doubt", "meant"),
    [
        ("Tirodness", 3, "Tiredness"),
        ("ENTRANGE", 6, "ENTRANCE"),
        ("(parkinq),", 7, "(parking),"),
        ("Restaurnt", 7, "Restaurant"),
        ("Entrancce", 6, "Entrance"),
        ("rnarket", 0, "market"),
        ("5TREET", 0, "STREET"),
        ("Gentre-left", 0, "Centre-left"),
    ],
)
def test_a_doubtful_character_is_mended_in_the_words_case(read, doubt, meant):
    (mended,) = ENGLISH.correct(word(read, doubt=doubt))
    assert (mended.text, mended.raw) == (meant, read)
    assert "".join(char.text for char in mended.chars) == meant


@pytest.mark.parametrize(
    ("read", "meant"),
    [
        ("0PEN", "OPEN"),
        ("G00D", "GOOD"),
        ("heIp", "help"),
        ("EXlT", "EXIT"),
        ("1ike", "like"),
        ("lssues", "Issues"),
    ],
)
def test_twins_are_settled_however_sure_the_reader_is(read, meant):
    assert corrected(word(read)) == meant


@pytest.mark.parametrize(
    "text", ["Tesco", "Tirodness", "McIntyre", "iPhone", "Lidl", "Hauptbahnhof", "GATE5", "SW1A", "R2D2"]
)
def test_sure_names_and_codes_stay(text):
    assert corrected(word(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "2010",
        "£1.5O",
        "10am",
        "50ft",
        "1st",
        "B52",
        "A1",
        "MP3",
        "AB1234",
        "5O%",
        "www.hotei.com",
        "a@hotei",
        "colour",
        "Straße",
    ],
)
def test_numbers_prices_codes_and_addresses_stay_even_in_doubt(text):
    assert corrected(word(text, score=0.6)) == text


def test_the_readers_rivals_decide_between_words():
    assert corrected(word("Xouse", doubt=0, alternatives=(("M", 0.5),))) == "Mouse"
    assert corrected(word("Xouse", doubt=0, alternatives=(("H", 0.5),))) == "House"


def test_words_run_together_are_parted_only_at_a_gap():
    first, second = ENGLISH.correct(word("FIREEXIT", score=0.7, gap_at=4))
    assert (first.text, first.polygon[2], second.raw, second.polygon[0]) == (
        "FIRE",
        (39, 14),
        "EXIT",
        (46, 0),
    )
    assert corrected(word("FIREEXIT", score=0.7)) == "FIREEXIT"


def test_a_word_that_is_parted_twice_loses_nothing():
    chars = word("FRESHFISH-", score=0.7, gap_at=5).chars + tuple(
        replace(char, polygon=np.add(char.polygon, (106, 0)))
        for char in word("OPENDAILY", score=0.7, gap_at=4).chars
    )
    read = Word(text="FRESHFISH-OPENDAILY", polygon=geometry.upright_box(0, 0, 201, 14), chars=chars)
    assert corrected(read) == "FRESH FISH-OPEN DAILY"


def test_a_lexicon_replaces_the_dictionary():
    own = Corrector(["münchen", "zeeland"])
    assert corrected(word("Munchen", doubt=1), own) == "München"
    assert corrected(word("Tirodness", doubt=3), own) == "Tirodness"


def test_a_reader_need_not_give_characters():
    read = Word(text="Restaurnt", polygon=geometry.upright_box(0, 0, 90, 14), score=0.5)
    assert [(each.text, each.raw, each.chars) for each in ENGLISH.correct(read)] == [
        ("Restaurant", "Restaurnt", ())
    ]


def test_sure_words_do_not_load_the_dictionary():
    corrector = Corrector()
    for text in ("Welcome", "ILLEGAL", "2010", "It's", "Hall"):
        corrector.correct(word(text))
    assert corrector._loaded is None


@given(st.text("abeIl01 .'İßÉ中", min_size=1, max_size=40), st.floats(0, 1), st.booleans())
def test_any_reading_keeps_its_raw_text(text, score, has_lexicon):
    results = (Corrector(["able", "i̇le", "中b"]) if has_lexicon else ENGLISH).correct(word(text, score))
    assert "".join(each.raw for each in results) == text
    assert all(each.text == "".join(char.text for char in each.chars) for each in results)


def test_the_english_list_leaves_an_image_in_another_language_alone():
    def beside(*others):
        return ENGLISH.correct_all([word("Tirodness", doubt=3), *map(word, others)])[0].text

    assert beside("kills", "take", "Zeeland", "break") == "Tiredness"
    assert beside("Müdigkeit", "Pause", "machen", "Ausfahrt") == "Tirodness"
