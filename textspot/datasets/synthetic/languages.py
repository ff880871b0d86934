"""Words to render: real ones where a list is at hand, and else likely ones in a language's letters."""

import unicodedata
from functools import cache

import numpy as np
from numpy.random import Generator
from spellchecker import SpellChecker

from textspot.alphabet import ACCENTED, CYRILLIC, GREEK, VIETNAMESE_VOWELS
from textspot.datasets.synthetic.sampling import integer, pick

# The letters that each needs, and how often it is drawn.
LANGUAGES = {
    "english": ("", 90),
    **{name: (letters, 1 + len(letters) // 7) for name, letters in ACCENTED.items()},
    "western": (ACCENTED["western"], 8),
    "vietnamese": ("".join(VIETNAMESE_VOWELS) + "đ", 7),
    "russian": (CYRILLIC[:33], 14),
    "ukrainian": ("єіїґ", 12),
    "bulgarian": ("ъщ", 9),
    "serbian": ("ђјљњћџѓќѕў", 2),
    "greek": (GREEK, 19),
}
_LISTED = ("fr", "de", "es", "pt", "it")
# What may stand for a Russian letter in a neighbouring language.
_FOR_RUSSIAN = {
    "ukrainian": {
        "и": "іі",
        "ы": "иї",
        "е": "ееє",
        "э": "є",
        "г": "гґ",
        "о": "ооі",
        "а": "аааія",
        "ъ": "ю",
        "й": "йї",
        "ё": "ї",
    },
    "bulgarian": {
        "о": "ооъ",
        "е": "ееъ",
        "у": "уъ",
        "ы": "и",
        "э": "е",
        "ё": "ъ",
        "ь": "а",
        "ч": "чщ",
        "ш": "шщ",
    },
    "serbian": {
        "й": "ј",
        "л": "лљ",
        "н": "нњ",
        "ч": "ћџ",
        "д": "дђ",
        "к": "ккќ",
        "г": "ѓ",
        "з": "ѕ",
        "у": "уў",
    },
}
_ONSETS = "b c ch d đ đ g gi h k kh l m n ng nh ph qu r s t th tr v x".split()  # noqa: SIM905
_CODAS = ("", "", "", "c", "ch", "i", "m", "n", "n", "ng", "ng", "nh", "o", "p", "t", "u", "y")
_GREEK_ONSETS = [
    *"βγδζθκκλλμμννξππρρσστττφχψ",
    "στ",
    "πρ",
    "τρ",
    "μπ",
    "ντ",
    "λλ",
    "σκ",
    "γρ",
    "φρ",
    "χρ",
    "",
]
_GREEK_VOWELS = [*"αααεεηηιιοοουω", "ου", "ει", "αι", "οι", "ια", "ευ"]


def word_of(rng: Generator, language: str) -> str:
    if language == "english":
        return _listed_word(rng, "en")
    if language == "vietnamese":
        glide = pick(rng, ("", "", "", "", "i", "u", "ư", "o"))
        return pick(rng, _ONSETS) + glide + pick(rng, pick(rng, VIETNAMESE_VOWELS)) + pick(rng, _CODAS)
    if language == "greek":
        return _greek_word(rng)
    if language == "western" and rng.random() < 0.85:
        return _listed_word(rng, pick(rng, _LISTED))
    if language in ACCENTED:
        return _with_accents(rng, _listed_word(rng, pick(rng, ("en", "eu", "lv"))), ACCENTED[language])
    changes = _FOR_RUSSIAN.get(language, {})
    word = _listed_word(rng, "ru")
    if changes and rng.random() < 0.5:
        # Halves of two words, so that the reader does not hold these languages to Russian spelling.
        word = word[: integer(rng, 1, 5)] + _listed_word(rng, "ru")[-integer(rng, 1, 4) :]
    return "".join(pick(rng, changes.get(char, char)) for char in word)


def in_capitals(word: str) -> str:
    """Greek capitals drop their accents."""
    return word.upper().translate(str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ", "\u0301\u0308"))


def _with_accents(rng: Generator, word: str, accented: str) -> str:
    letters = [unicodedata.normalize("NFD", char)[0] for char in word]
    for _ in range(integer(rng, 1, 1 + len(word) // 3)):
        letters[integer(rng, 0, len(word) - 1) * (rng.random() < 0.85)] = pick(rng, accented)
    return "".join(letters)


def _greek_word(rng: Generator) -> str:
    syllables = [pick(rng, _GREEK_ONSETS) + pick(rng, _GREEK_VOWELS) for _ in range(integer(rng, 1, 4))]
    syllables[0] = pick(rng, ("", "", "", "α", "ε", "ο", "υ", "η", "ι")) + syllables[0]
    syllables[-integer(rng, 1, min(len(syllables), 3))] += "\u0301" * (len(syllables) > 1)
    word = unicodedata.normalize("NFC", "".join(syllables) + pick(rng, ("", "", "ς", "ς", "ν")))
    if rng.random() < 0.06:
        return pick(rng, "άέήίόύώ") + word
    return word.replace("ι", pick(rng, "ϊϊΐ"), 1).replace("υ", "ϋ", 1) if rng.random() < 0.04 else word


def _listed_word(rng: Generator, code: str) -> str:
    words, cumulative = _frequency_list(code)
    return words[int(cumulative.searchsorted(rng.random() * cumulative[-1]))]


@cache
def _frequency_list(code: str) -> tuple[list[str], np.ndarray]:
    """A language's commonest words; of the Western ones but English, those with accents."""
    counts = SpellChecker(language=code).word_frequency.dictionary
    words = [word for word in counts if len(word) <= 14 and not (code in _LISTED and word.isascii())]
    words = sorted(words, key=lambda word: (-counts[word], word))[: 60_000 if code == "en" else 12_000]
    # Flattened, since signs use rare words far more than prose does.
    return words, np.cumsum(np.array([counts[word] for word in words], float) ** 0.5)
