"""What rendered text says: words, names, prices, times, codes and licence plates."""

import string
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.random import Generator
from spellchecker import SpellChecker

from textspot.datasets.synthetic.sampling import integer, pick

_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿœ"
LATIN = string.digits + string.ascii_letters + string.punctuation
LATIN += _ACCENTED + _ACCENTED.upper() + "ß£€¥¢°©®™¿¡«»"

# 9 is a digit, A a capital, a a small letter, X a capital or digit, $ a currency sign, w a word.
_FORMS = {
    "numbers": "9 9 99 99 99 999 999 9999 9999 99999 999999 9999999 999999999 9,999 99,999 9.9 99.9 9.999,99 "
    "9% 99% -99% 9.9% 99°C -9° #999 No.99 9/9 99/9 99-99 9st 9nd 99th 9rd 9x9 99+ (99) 9=9 <99 >9 999,999",
    "prices": "$9 $99 $999 $9.99 $9.99 $99.99 $99.99 $999.99 $9,999 $9,999.99 9.99$ 99,99$ 9,99$ 99$ 9.99 "
    "99.99 99p 99¢ $9.99/kg $9,99",
    "times": "9:99 99:99 99:99 99:99:99 9am 9pm 9:99am 99:99pm 9.99pm 99:99-99:99 9am-9pm 99/99/9999 "
    "99.99.9999 9999-99-99 99/99/99 9:99PM 9AM 24/7",
    "measures": "9kg 999g 99ml 9.9L 99km 99m 99mm 9.9m 99km/h 99mph 999V 99W 9GB 99cm 9ft 9' 9\" 99Hz 9a 9b",
    "codes": "999-9999 999-999-9999 (999) +99 A9 A99 A999 AA9 9AA 9A AA-999 AA-9999 A9-99 XXXX XXXXXX "
    "XXX-XXX XXXX-XXXX AAA-9999 AA99-A9 a9.9.9 AA/999 A&A A.A. A.A.A. AA999AA-9AA/AAA aa99aa Aa9aA9 AA_99 "
    "XXXXXXXX AA99AAA 9AAA999 AA:9999 A9A9A9 99A-999",
    "addresses": "www.w.com www.w.co.uk w.com w.org w@w.com @w #w w.de w_w w/w http://w.net "
    "w-w w-w w's w's w&w",
}
# A dot parts the groups of a plate.
_PLATES = (
    "AA99.AAA AAA.9999 AAA.9999 9AAA999 AAA.999 AAA.999 999.AAA AA.999AA AA.999.AA AA-999-AA AAA-9999 "
    "99-AAA-9 "
    "9AA.9999 9A9.9999 AA.99999 A999.AA A.AA.9999 AA.AA.999 XXXXXXX XXXXXX XXX.XXX XXX.XXXX AA-999AA XXXXX"
)
_FORM_LISTS = [(kind, forms.split()) for kind, forms in _FORMS.items()]
_CAPITALS_AND_DIGITS = string.ascii_uppercase + string.digits * 2
_SLOTS = {
    "9": "0001" + string.digits,
    "A": string.ascii_uppercase,
    "X": _CAPITALS_AND_DIGITS,
    "$": "$$$££€€€¥",
}
_WRAPPERS = ["{}."] * 6 + ["{},"] * 6 + ["{}:", "{}!", "{}?"] * 3 + ["({})", '"{}"', "'{}'"] * 2
_WRAPPERS += ["{};", "{}...", "[{}]", "({}", "{})", "{}*", "-{}", "{}-", "{}®", "©{}", "¿{}?", "¡{}!", "«{}»"]
_WRAPPERS += ["{}™"]
# Short words and marks, which decide whether the spaces of a line are read right.
_JOINERS = (
    "a a a I I I & & - - - - / + = : < > % $ £ € x of of to to in in is is it it at on on or by be as an "
    "no we if up do my me am us so the the and and for all 1 1 2 3 4 5 6 7 8 9 0"
)
_PICTOGRAMS = [(0x2190, 0x21D9), (0x25A0, 0x25C8), (0x2600, 0x263E), (0x2654, 0x26A1), (0x2701, 0x274B)]
_ACCENTED_LANGUAGES = ("fr", "de", "es", "pt", "it")
# The first and last code point of scripts that a Latin reader meets but cannot read.
_OTHER_SCRIPTS = [(0xAC00, 0xD7A3), (0x3041, 0x30F6), (0x05D0, 0x05EA), (0xFE8D, 0xFEF4), (0x0E01, 0x0E2E)]


def token(rng: Generator, alphabet: str, words: Sequence[str], case: str, joiners: float = 0.0) -> str:
    """Some text without spaces, all of it in `alphabet`.

    `case` is "upper", "title" or "lower", and `joiners` the probability of a very short word or a lone mark.
    """
    for _ in range(20):
        if rng.random() < joiners:
            text = pick(rng, _JOINERS.split())
            text = text.upper() if case == "upper" else text.capitalize() if rng.random() < 0.15 else text
            text += pick(rng, ".,:") if rng.random() < 0.05 else ""
        else:
            text = _any_token(rng, alphabet, words, case)
        if text and all(char in alphabet for char in text):
            return text
    return _scramble(rng, alphabet, 1, 8)


def lone_character(rng: Generator, alphabet: str) -> str:
    character = pick(rng, _CAPITALS_AND_DIGITS)
    return character if character in alphabet and rng.random() < 0.8 else pick(rng, alphabet[:62])


def with_other_digits(rng: Generator, tokens: Sequence[str]) -> list[str]:
    """A table's row: the same tokens with new digits, and a number to end on."""
    row = [*tokens, "00.00"[: 2 + 3 * (len(tokens[0]) % 2)]]
    return ["".join(pick(rng, string.digits) if char.isdigit() else char for char in text) for text in row]


def pictogram(rng: Generator) -> str:
    """An arrow, shape or symbol: drawn like a letter, but not text."""
    return chr(integer(rng, *pick(rng, _PICTOGRAMS)))


def plate_groups(rng: Generator) -> list[str]:
    return "".join(pick(rng, _SLOTS.get(char, char)) for char in pick(rng, _PLATES.split())).split(".")


def foreign_token(rng: Generator) -> str:
    count = integer(rng, 2, 9)
    if rng.random() < 0.75:
        # These rows of GB 2312 hold the Chinese characters in everyday use.
        return b"".join(
            bytes((integer(rng, 0xB0, 0xD6), integer(rng, 0xA1, 0xFE))) for _ in range(count)
        ).decode("gb2312")
    first, last = pick(rng, _OTHER_SCRIPTS)
    return "".join(chr(integer(rng, first, last)) for _ in range(count))


def _any_token(rng: Generator, alphabet: str, words: Sequence[str], case: str) -> str:
    kind = rng.random()
    if kind < 0.22:
        return _filled_form(rng, words)
    if kind < 0.25:
        return pick(rng, alphabet if rng.random() < 0.4 else _CAPITALS_AND_DIGITS)
    if kind < 0.28:
        return _scramble(rng, alphabet, 2, 8)
    if kind < 0.32:
        text = _scramble(rng, [char for char in alphabet[:62] if char.isalpha()] or alphabet, 2, 7)
    elif kind < 0.39:
        # Halves of two words make a likely name, so that the reader cannot lean on a word list.
        head, tail = _word(rng, words), _word(rng, words)
        text = head[: integer(rng, 2, 5)] + tail[-integer(rng, 2, 5) :]
    elif kind < 0.47 and not words:
        text = _accented_word(rng)
    else:
        text = _word(rng, words)
    text = {"upper": str.upper, "title": str.capitalize, "lower": str.lower}[case](text)
    if case == "lower" and rng.random() < 0.15:
        text = text.capitalize()
    return pick(rng, _WRAPPERS).format(text) if rng.random() < 0.13 else text


def _scramble(rng: Generator, characters: Sequence[str], shortest: int, longest: int) -> str:
    return "".join(pick(rng, characters) for _ in range(integer(rng, shortest, longest)))


def _filled_form(rng: Generator, words: Sequence[str]) -> str:
    kind, forms = pick(rng, _FORM_LISTS)
    form = pick(rng, forms)
    if kind == "addresses":
        head, *parts = form.replace("www", "\0").split("w")
        return (head + "".join(_word(rng, words)[:8] + part for part in parts)).replace("\0", "www")
    slots = _SLOTS | {"a": string.ascii_lowercase} if kind == "codes" else _SLOTS
    # The A of AM is meant.
    body, ending = (form[:-2], "AM") if form.endswith("AM") else (form, "")
    return "".join(pick(rng, slots.get(char, char)) for char in body) + ending


def _word(rng: Generator, words: Sequence[str]) -> str:
    return pick(rng, words) if words else _common_word(rng, "en")


def _accented_word(rng: Generator) -> str:
    if rng.random() < 0.85:
        return _common_word(rng, pick(rng, _ACCENTED_LANGUAGES))
    word = _common_word(rng, "en")
    place = integer(rng, 0, len(word) - 1)
    return word[:place] + pick(rng, _ACCENTED) + word[place + 1 :]


def _common_word(rng: Generator, language: str) -> str:
    words, cumulative = _frequency_list(language)
    return words[int(cumulative.searchsorted(rng.random() * cumulative[-1]))]


@cache
def _frequency_list(language: str) -> tuple[list[str], np.ndarray]:
    """English's commonest words, or another language's commonest accented ones."""
    counts = SpellChecker(language=language).word_frequency.dictionary
    words = [word for word in counts if len(word) <= 14 and (language == "en" or not word.isascii())]
    words = sorted(words, key=lambda word: (-counts[word], word))[: 60_000 if language == "en" else 8000]
    # Flattened, since signs use rare words far more than prose does.
    return words, np.cumsum(np.array([counts[word] for word in words], float) ** 0.5)
