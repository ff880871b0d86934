import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.writing import joined, logical_order

# Capitals stand for letters that run leftwards, as in Unicode's own examples.
HEBREW = str.maketrans("ABCDEFGH", "אבגדהוזח")


def test_only_chinese_and_japanese_lose_their_spaces():
    assert joined(["姓名：", "王明", "", "No.", "5", "号", "です"]) == "姓名：王明No. 5号です"
    assert joined(["서울", "역", "ВЫХОД"]) == "서울 역 ВЫХОД"


@pytest.mark.parametrize(
    ("seen", "read"),
    [
        ("GH DEF ABC", "ABC DEF GH"),
        ("DEFGH new york ABCD", "ABCD new york DEFGH"),
        ("DEF 34 12 ABC", "ABC 12 34 DEF"),
        ("welcome to DE ABC street", "welcome to ABC DE street"),
        ("plain 12 words", "plain 12 words"),
    ],
)
def test_words_come_in_logical_order(seen, read):
    words = seen.translate(HEBREW).split()
    assert [words[index] for index in logical_order(words)] == read.translate(HEBREW).split()


@pytest.mark.parametrize(("seen", "read"), [("!CBA", "ABC!"), ("12:30CBA", "ABC12:30"), ("1.5", "1.5")])
def test_characters_come_in_logical_order(seen, read):
    chars = seen.translate(HEBREW)
    assert "".join(chars[index] for index in logical_order(chars, within_word=True)) == read.translate(HEBREW)


@given(st.lists(st.text("abאב12.(", max_size=3)), st.booleans())
def test_each_piece_comes_once(pieces, within_word):
    assert sorted(logical_order(pieces, within_word=within_word)) == list(range(len(pieces)))
