"""The languages that `--lang` takes, by their ISO 639-1 codes."""

from collections.abc import Iterable
from typing import NamedTuple

from textspot.errors import UsageError

Codes = str | Iterable[str]


class Script(NamedTuple):
    """A reader that knows `letter` reads these languages. One that does not needs the pretrained `model`."""

    codes: str
    letter: str
    model: str | None = None


SCRIPTS = (
    Script("af ca cs cy da de en eo es et eu fi fr ga gl hr hu id is it la lt lv ms mt nb nl nn no", "z"),
    Script("pl pt ro se sk sl sq sv sw tl tr", "z"),
    Script("vi", "ữ"),
    Script("be bg mk ru sr uk", "ж"),
    Script("el", "λ"),
    Script("zh", "中", "PP-OCRv6_small_rec_onnx"),
    Script("ja", "の", "PP-OCRv6_small_rec_onnx"),
    Script("ko", "한", "korean_PP-OCRv5_mobile_rec_onnx"),
    Script("ar fa ps ug ur", "\N{ARABIC LETTER BEH}", "arabic_PP-OCRv5_mobile_rec_onnx"),
    Script("hi mr ne sa", "क", "devanagari_PP-OCRv5_mobile_rec_onnx"),
    Script("th", "ก", "th_PP-OCRv5_mobile_rec_onnx"),
    Script("ta", "க", "ta_PP-OCRv5_mobile_rec_onnx"),
    Script("te", "క", "te_PP-OCRv5_mobile_rec_onnx"),
)
LANGUAGES = {code: script for script in SCRIPTS for code in script.codes.split()}
NEEDING_A_MODEL = [code for code, script in LANGUAGES.items() if script.model]


def may_be_english(codes: Iterable[str]) -> bool:
    """Whether Latin words may be English: not if only other languages that use those letters are named."""
    latin = [code for code in codes if LANGUAGES[code].letter in "zữ"]
    return not latin or "en" in latin


def parse(lang: Codes | None) -> tuple[str, ...]:
    """The codes of "zh,ja" or of ["zh", "ja"], sorted."""
    joined = lang if isinstance(lang, str) else ",".join(lang or ())
    codes = set(joined.lower().replace(",", " ").split())
    if unknown := codes - LANGUAGES.keys():
        raise UsageError(
            f"there is no language {min(unknown)!r}; choose from {', '.join(NEEDING_A_MODEL)}. "
            "Latin, Cyrillic and Greek need no --lang"
        )
    return tuple(sorted(codes))
