import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import Char, Word
from textspot.alphabet import ALPHABET, CYRILLIC, GREEK, shapes_of
from textspot.recognise.net.accents import in_one_language
from textspot.recognise.net.reader import ReaderSettings
from textspot.recognise.net.scripts import Scripts
from textspot.recognise.net.word_forms import in_usual_form

BOX = ((0, 0), (9, 0), (9, 9), (0, 9))


def seen(text, alphabet=ALPHABET, **doubts):
    """A word as the network reads it. `doubts` gives some shapes a close second."""
    shapes = shapes_of(text, alphabet)
    chars = [
        Char(text=char, polygon=BOX, score=0.55, alternatives=((doubts[char], 0.4),))
        if char in doubts
        else Char(text=char, polygon=BOX, score=0.99)
        for char in shapes
    ]
    return Word(text=shapes, polygon=BOX, chars=tuple(chars))


def settled(text, alphabet=ALPHABET, **doubts):
    lines = [[seen(word, alphabet, **doubts) for word in line.split()] for line in text.splitlines()]
    return [word.text for word in Scripts(alphabet).settle(lines)]


@pytest.mark.parametrize(
    "text",
    [
        "ВЫХОД К МЕТРО",
        "ΕΞΟΔΟΣ ΜΕΤΡΟ",
        "METPO",
        "Улица Ленина\nКАССА",
        "Wi-Fi-роутер",
        "ДОМ A123",
        "10μm film",
        "Ліки і їжа",
    ],
)
def test_shared_shapes_take_the_script_of_their_word_line_or_image(text):
    assert settled(text) == text.split()


@given(st.text(CYRILLIC, min_size=1, max_size=8) | st.text(GREEK.replace("μ", ""), min_size=1, max_size=8))
def test_no_word_mixes_scripts(text):
    (word,) = settled(text)
    assert len({unicodedata.name(char).split()[0] for char in word}) == 1


def test_a_doubtful_letter_of_another_script_gives_way():
    assert settled("Opeп now", п="n") == ["Open", "now"]
    assert settled("кнuга", u="и") == ["книга"]


def test_italic_letters_that_resemble_latin_ones_follow_their_word():
    assert settled("nорядок Балканиmе выля9ят 9мая") == ["порядок", "Балканите", "вылядят", "9мая"]
    assert settled("run men gun") == ["run", "men", "gun"]


@given(st.text("abfgmnqзжклфαβλξ", min_size=1, max_size=8))
def test_no_word_mixes_scripts_whatever_the_network_saw(text):
    (word,) = Scripts(ALPHABET).settle([[seen(text)]])
    assert len({unicodedata.name(char).split()[0] for char in word.text}) == 1
    assert word.score == (1 if len(word.text) == len(text) else 0.5)


@pytest.mark.parametrize(
    ("text", "usual"), [("самыМ", "самым"), ("ЧЕХИи", "ЧЕХИИ"), ("ОкончаниЯ", "Окончания"), ("кВт", "кВт")]
)
def test_capitals_that_differ_only_in_size_follow_their_word(text, usual):
    (word,) = Scripts(ALPHABET).settle([[seen(text)]])
    assert in_usual_form(word, ReaderSettings().oddity).text == usual


def test_a_reader_with_its_own_cyrillic_letters_keeps_them():
    assert settled("СОРОК COPOK", alphabet="СОРКCOPKЖ") == ["СОРОК", "COPOK"]


def test_a_lines_language_settles_an_unclear_accent():
    def read(text, **doubts):
        return " ".join(
            word.text for word in in_one_language([seen(each, **doubts) for each in text.split()])
        )

    assert read("Gară şi", ş="ș") == "Gară și"
    assert read("Değerli müșteri", ș="ş") == "Değerli müşteri"
    assert read("Źródlo", l="ł") == "Źródło"
    assert read("Hello", l="ł") == "Hello"
