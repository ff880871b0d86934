"""What rendered text says: words, names, prices, times, codes and licence plates."""

import string
from collections.abc import Callable, Sequence

from numpy.random import Generator

from textspot.alphabet import ACCENTED, shapes_of
from textspot.datasets.synthetic.languages import in_capitals, word_of
from textspot.datasets.synthetic.sampling import integer, pick

WESTERN = string.digits + string.ascii_letters + string.punctuation
WESTERN += ACCENTED["western"] + ACCENTED["western"][:-1].upper() + "£€¥¢°©®™¿¡«»"

# 9 is a digit, A a capital, a a small letter, X a capital or digit, $ a currency sign, w a word,
# n a digit but 0, and S and s a letter or digit of a serial number.
_FORMS = {
    "numbers": "9 9 99 99 99 999 999 9999 9999 99999 999999 9999999 999999999 9,999 99,999 9.9 99.9 9.999,99 "
    "9% 99% -99% 9.9% 99°C -9° #999 No.99 9/9 99/9 99-99 9st 9nd 99th 9rd 9x9 99+ (99) 9=9 <99 >9 999,999 "
    "-9.9 -n9.99 +9.99 ±9.9 9×9 n999–n999 §9 №99 -n9 .99 0.999",
    "prices": "$9 $99 $999 $9.99 $9.99 $99.99 $99.99 $999.99 $9,999 $9,999.99 9.99$ 99,99$ 9,99$ 99$ 9.99 "
    "99.99 99p 99¢ $9.99/kg $9,99",
    "times": "9:99 99:99 99:99 99:99:99 9am 9pm 9:99am 99:99pm 9.99pm 99:99-99:99 9am-9pm 99/99/9999 "
    "99.99.9999 9999-99-99 99/99/99 9:99PM 9AM 24/7",
    "measures": "9kg 999g 99ml 9.9L 99km 99m 99mm 9.9m 99km/h 99mph 999V 99W 9GB 99cm 9ft 9' 9\" 99Hz 9a 9b",
    "codes": "999-9999 999-999-9999 (999) +99 A9 A99 A999 AA9 9AA 9A AA-999 AA-9999 A9-99 XXXX XXXXXX "
    "XXX-XXX XXXX-XXXX AAA-9999 AA99-A9 a9.9.9 AA/999 A&A A.A. A.A.A. AA999AA-9AA/AAA aa99aa Aa9aA9 AA_99 "
    "XXXXXXXX AA99AAA 9AAA999 AA:9999 A9A9A9 99A-999",
    "addresses": "www.w.com www.w.co.uk w.com w.org w@w.com @w #w w.de w_w w/w http://w.net "
    "w-w w-w w's w's w&w w—w",
    "identifiers": "w_w w_w_w w_9999.w w_w.w __w__ _w w_99 w.w w() /w/w --w w=9 w[9] w\\w w::w w_w_9",
    "serials": "SSSSSS SSSSSSSS SSSSSSSSSS SSSSSSSSSS SSSS-SSSS ssssssss ssssssssss SSSSS",
}
# A dot parts the groups of a plate.
_PLATES = (
    "AA99.AAA AAA.9999 AAA.9999 9AAA999 AAA.999 AAA.999 999.AAA AA.999AA AA.999.AA AA-999-AA AAA-9999 "
    "99-AAA-9 "
    "9AA.9999 9A9.9999 AA.99999 A999.AA A.AA.9999 AA.AA.999 XXXXXXX XXXXXX XXX.XXX XXX.XXXX AA-999AA XXXXX "
    "A999AA.99 AA.99.AA.9999 AAA9A99 9999.AAA AA.9999.AA 99.AAA.999 9-AAA-999 AA-99-AA AAA.99A 99-A-9999"
)
_FORM_LISTS = [(kind, forms.split()) for kind, forms in _FORMS.items()]
_CAPITALS_AND_DIGITS = string.ascii_uppercase + string.digits * 2
_SLOTS = {
    "9": "0001" + string.digits,
    "n": "123456789",
    "S": string.ascii_uppercase + string.digits * 2 + "00000OOOOOO111IIIIDQ",
    "s": string.ascii_lowercase + string.digits * 2 + "0000ooo1111lllli",
    "A": string.ascii_uppercase,
    "X": _CAPITALS_AND_DIGITS,
    "$": "$$$££€€€¥",
}
_WRAPPERS = ["{}."] * 6 + ["{},"] * 6 + ["{}:", "{}!", "{}?"] * 3 + ["({})", '"{}"', "'{}'"] * 2
_WRAPPERS += ["{};", "{}...", "[{}]", "({}", "{})", "{}*", "-{}", "{}-", "{}®", "©{}", "¿{}?", "¡{}!", "«{}»"]
_WRAPPERS += ["{}™", "“{}”", "“{}", "{}”", "{}.”", "‘{}’", "„{}“", "{}—"]
# What a table's column holds. A tilde is a space.
_COLUMNS = (
    "9 9 9 9 9 n9 n9 n99 n99 n999 9.99 n9.99 n9.99 n99.99 n,999.99 n9,99 $n9.99 $~n9.99 n9.99~$ 9.9 n9% "
    "w w -n9.99 -~n9.99 -~n,999.99 -~n99.99 +~n9.99 -9.9 -n~°C (n9.99) n9.99- 99/99/9999 99:99 9~x~9.99 "
    ":~n9.99 - SSSSSSSS"
)
_SIGNED = (
    "-~n.99 -~n9.99 -~n99.99 -~n,999.99 -~n999.99 -~n9 +~n9.99 -n9.9 -n.99 -n~°C -n9~°C -$n9.99 -~$n9.99"
)
_READINGS = (
    "9 n9 n99 n999 n999 9999 9.9 n9.9 n9.9 n9.99 n9.99 n99.9 9.999 99:99 n:99 -n9.9 -n 99999.9 99:99:99"
)
# Short words and marks, which decide whether the spaces of a line are read right.
_JOINERS = (
    "a a a a A I I I I I I & & - - - - / / / – – — | * + = : < > % $ £ € x of of to to in in is is it it "
    "at on on or by be as an no we if up do my me am us so the the and and for all 1 1 2 3 4 5 6 7 8 9 0"
)
_PICTOGRAMS = [(0x2190, 0x21D9), (0x25A0, 0x25C8), (0x2600, 0x263E), (0x2654, 0x26A1), (0x2701, 0x274B)]
# The first and last code point of scripts that the reader meets but cannot read.
_OTHER_SCRIPTS = [(0xAC00, 0xD7A3), (0x3041, 0x30F6), (0x05D0, 0x05EA), (0xFE8D, 0xFEF4), (0x0E01, 0x0E2E)]
_OTHER_SCRIPTS += [(0x0905, 0x0939), (0x0C12, 0x0C28), (0x10D0, 0x10F0), (0x0561, 0x0586), (0x0531, 0x0556)]


def token(
    rng: Generator, alphabet: str, words: Sequence[str], language: str, case: str, joiners: float
) -> str:
    """Some text without spaces, all of it in `alphabet`.

    `case` is "upper", "title" or "lower", and `joiners` the probability of a very short word or a lone mark.
    """

    def word() -> str:
        return pick(rng, words) if words else word_of(rng, language)

    for _ in range(20):
        if rng.random() < joiners:
            text = pick(rng, _JOINERS.split())
            if text.isalpha() and language != "english":
                text = word()[: len(text)]
            text = text.upper() if case == "upper" else text.capitalize() if rng.random() < 0.15 else text
            text += pick(rng, ".,:") if rng.random() < 0.05 else ""
        else:
            is_plain = language != "english" and rng.random() < 0.9
            text = _styled(rng, word(), case) if is_plain else _any_token(rng, alphabet, word, case)
        if text and all(char in alphabet for char in shapes_of(text, alphabet)):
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
    return filled(rng, pick(rng, _PLATES.split())).split(".")


def tricky_tokens(rng: Generator) -> tuple[list[str], bool]:
    """Text whose sense hangs on a small mark or a space, and whether it wants a monospaced font."""
    kind, case = rng.random(), pick(rng, ("upper", "lower", "title"))

    def word() -> str:
        return word_of(rng, "english")

    if kind < 0.22:
        return [filled(rng, pick(rng, "SSSs") * integer(rng, 5, 11))], True
    if kind < 0.55:
        parts = [word()[:7] if rng.random() < 0.8 else filled(rng, "9999") for _ in range(integer(rng, 1, 3))]
        form = pick(
            rng, ("{}", "{}", "{}.e", "__{}__.e", "__{}__", "_{}") if parts[1:] else ("__{}__.e", "_{}")
        )
        text = form.replace("e", word()[: integer(rng, 2, 3)]).format("_".join(parts))
        return [text.upper() if case == "upper" else text], rng.random() < 0.15
    if kind < 0.75:
        return filled(rng, pick(rng, _SIGNED.split())).split("~"), False
    marks = pick(rng, ("/", "/", "-", "+=", "x=", "&:|"))
    terms = [
        pick(
            rng,
            (filled(rng, pick(rng, ("A", "A", "AA", "n", "n9"))),) * 2 + (_styled(rng, word()[:5], case),),
        )
        for _ in range(3)
    ]
    tokens = [terms[0], pick(rng, marks), terms[1], pick(rng, marks), terms[2]][: pick(rng, (3, 5))]
    return tokens if rng.random() < 0.8 else ["".join(tokens)], False


def column_kind(rng: Generator) -> str:
    return pick(rng, _COLUMNS.split())


def meter_reading(rng: Generator) -> str:
    return filled(rng, pick(rng, _READINGS.split()))


def filled(rng: Generator, form: str) -> str:
    return "".join(pick(rng, _SLOTS.get(char, char)) for char in form)


def foreign_token(rng: Generator) -> str:
    count = integer(rng, 2, 9)
    if rng.random() < 0.6:
        # These rows of GB 2312 hold the Chinese characters in everyday use.
        return b"".join(
            bytes((integer(rng, 0xB0, 0xD6), integer(rng, 0xA1, 0xFE))) for _ in range(count)
        ).decode("gb2312")
    first, last = pick(rng, _OTHER_SCRIPTS)
    return "".join(chr(integer(rng, first, last)) for _ in range(count))


def _any_token(rng: Generator, alphabet: str, word: Callable[[], str], case: str) -> str:
    kind = rng.random()
    if kind < 0.27:
        return _filled_form(rng, word, case)
    if kind < 0.3:
        return pick(rng, alphabet if rng.random() < 0.3 else _CAPITALS_AND_DIGITS)
    if kind < 0.32:
        return _scramble(rng, alphabet[:94], 2, 8)
    if kind < 0.37:
        text = _scramble(rng, [char for char in alphabet[:62] if char.isalpha()] or alphabet, 2, 7)
    elif kind < 0.45:
        # Halves of two words make a likely name, so that the reader cannot lean on a word list.
        text = word()[: integer(rng, 2, 5)] + word()[-integer(rng, 2, 5) :]
    else:
        text = word()
    return _styled(rng, text, case)


def _styled(rng: Generator, text: str, case: str) -> str:
    if case == "upper":
        text = in_capitals(text).replace("I", "İ") if "ğ" in text or "ş" in text else in_capitals(text)
    else:
        text = text.capitalize() if case == "title" or rng.random() < 0.15 else text.lower()
    return pick(rng, _WRAPPERS).format(text) if rng.random() < 0.13 else text


def _scramble(rng: Generator, characters: Sequence[str], shortest: int, longest: int) -> str:
    return "".join(pick(rng, characters) for _ in range(integer(rng, shortest, longest)))


def _filled_form(rng: Generator, word: Callable[[], str], case: str) -> str:
    kind, forms = pick(rng, _FORM_LISTS)
    form = pick(rng, forms)
    if kind in ("addresses", "identifiers"):
        slots = {"w": lambda: word()[: integer(rng, 3, 8)], "9": lambda: pick(rng, string.digits)}
        text = "".join(slots[char]() if char in slots else char for char in form.replace("www", "\0"))
        return (
            text.replace("\0", "www").upper()
            if case == "upper" and rng.random() < 0.6
            else text.replace("\0", "www")
        )
    if kind == "codes":
        return "".join(
            pick(rng, string.ascii_lowercase) if char == "a" else filled(rng, char) for char in form
        )
    # The letters of units and of AM are meant.
    body = form if kind == "serials" else form.rstrip(string.ascii_letters + "/")
    return filled(rng, body) + form[len(body) :] if body else filled(rng, form)
