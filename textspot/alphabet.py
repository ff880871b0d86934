"""The characters that the shipped reader knows. Letters that look alike across scripts are one shape."""

import re
import string
import unicodedata
from collections.abc import Container

# Each language's small letters beyond a to z.
ACCENTED = {
    "western": "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿœß",
    "polish": "ąćęłńóśźż",
    "czech": "áčďéěíňóřšťúůýž",
    "slovak": "áäčďéíĺľňóôŕšťúýž",
    "hungarian": "áéíóöőúüű",
    "romanian": "ăâîșț",
    "turkish": "çğıöşü",
    "croatian": "čćđšž",
    "lithuanian": "ąčęėįšųūž",
    "latvian": "āčēģīķļņšūž",
    "icelandic": "áðéíóúýþæö",
    "maltese": "ċġħż",
    "welsh": "ŵŷẁẃẅỳ",
    "sami": "áčđŋšŧž",
    "esperanto": "ĉĝĥĵŝŭ",
}
# Each Vietnamese vowel: level, and with the five marks of tone.
VIETNAMESE_VOWELS = [
    "".join(unicodedata.normalize("NFC", vowel + tone) for tone in ("", *"\u0300\u0301\u0303\u0309\u0323"))
    for vowel in "aăâeêioôơuưy"
]
CYRILLIC = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяєіїґўђјљњћџѓќѕ"
GREEK = "αβγδεζηθικλμνξοπρσςτυφχψωάέήίόύώϊϋΐΰ"
MARKS = "£€¥¢°©®™¿¡«»‘’“”„–—§±×№₽"

# A script's letters that have another's shape, and those shapes.
SHARED = {
    "cyrillic": ("АВЕКМНОРСТХІЈЅЁЇаеорсухіјѕёї", "ABEKMHOPCTXIJSËÏaeopcyxijsëï"),
    "greek": ("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧΪΫΓΠΦοόκ", "ABEZHIKMNOPTYXÏŸГПФoóк"),
}
# Letters that only some fonts, most of them italic, draw like Latin ones or digits; and those.
RESEMBLING = {
    "cyrillic": ("птидшгкьУИЗзбдгО", "nmugwrkbYU336920"),
    "greek": ("αεηιίνρτυύχωγκ", "aeniívptuúxwyk"),
}
# Marks and letters that are typed or drawn for others. Eth's capital is drawn as D with a stroke.
_STAND_INS = "´\N{MINUS SIGN}\N{HYPHEN}ÐŢţµ", "'--ĐȚțμ"
_TO_SHAPE = str.maketrans(*map("".join, zip(*SHARED.values(), _STAND_INS, strict=True)))


def shapes_of(text: str, alphabet: Container[str] = "") -> str:
    """`text` as a reader of `alphabet` sees it. Inside a word, every apostrophe is the plain one."""
    text = re.sub(r"(?<=\w)’(?=\w)", "'", " ".join(unicodedata.normalize("NFC", text).split()))
    return "".join(char if char in alphabet else char.translate(_TO_SHAPE) for char in text)


def _both_cases(letters: str) -> str:
    return letters + "".join(char.upper() for char in letters if len(char.upper()) == 1)


_LETTERS = _both_cases("".join([*ACCENTED.values(), *VIETNAMESE_VOWELS, CYRILLIC, GREEK])) + "İ"
# Digits and plain letters come first.
ALPHABET = "".join(
    dict.fromkeys(shapes_of(string.digits + string.ascii_letters + string.punctuation + MARKS + _LETTERS))
)
