"""The machine's fonts: which characters each really has, and their shapes."""

import os
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from textspot.errors import UsageError

BUNDLED = Path(matplotlib.get_data_path(), "fonts", "ttf")

_SUFFIXES = {".ttf", ".otf", ".ttc"}
# Families whose letters are ornaments, keys or formula symbols, though they are named like letters.
_NOT_LETTERS = (
    "math",
    "initials",
    "keyboard",
    "symbol",
    "emoji",
    "last resort",
    "cmex",
    "cmsy",
    "cmmi",
    "dseg",
)
_CACHED_SIZES = 60
_PROOF_SIZE = 40


@dataclass(frozen=True)
class Font:
    path: str
    family: str
    style: str
    file_size: int


class Shape(NamedTuple):
    """A character's coverage (uint8), its corner's offset from the pen, and the pen's step."""

    ink: np.ndarray
    left: int
    top: int
    advance: float


def find_fonts(folder: str | os.PathLike[str] | None = None) -> tuple[Font, ...]:
    """The text fonts under `folder`, or else the machine's and those that come with matplotlib."""
    if folder is None:
        bundled = BUNDLED.glob("DejaVu*")
        paths = [*map(Path, font_manager.findSystemFonts()), *bundled]
    else:
        paths = list(Path(folder).rglob("*"))
    fonts: dict[tuple[str, str], Font] = {}
    for path in sorted(path.resolve() for path in paths if path.suffix.lower() in _SUFFIXES):
        if font := _open(path):
            fonts.setdefault((font.family, font.style), font)
    if not fonts:
        raise UsageError(f"{folder}: no usable .ttf, .otf or .ttc font is in this folder")
    return tuple(fonts[name] for name in sorted(fonts))


def _open(path: Path) -> Font | None:
    try:
        face = FT2Font(str(path))
    except (OSError, RuntimeError):
        return None
    first_letter = face.get_glyph_name(face.get_char_index(ord("A")))
    # Old symbol fonts put "Alpha" or a numbered ornament where A belongs.
    disguised = first_letter == "Alpha" or (first_letter[:1] == "a" and first_letter[1:].isdigit())
    unwanted = any(word in face.family_name.lower() for word in _NOT_LETTERS)
    if disguised or unwanted or not face.scalable or len(face.get_charmap()) < 10:
        return None
    return Font(str(path), face.family_name, face.style_name, path.stat().st_size)


def has_characters(font: Font, text: str) -> bool:
    known = _coverage(font.path)
    return all(ord(char) < len(known) and known[ord(char)] and _leaves_ink(font.path, char) for char in text)


def can_draw(font: Font, text: str) -> bool:
    """Whether the font has every character of `text`, in the letter case that is written."""
    only_case = _only_case(font)
    return has_characters(font, text) and text == {"upper": text.upper(), "lower": text.lower()}.get(
        only_case, text
    )


@cache
def is_monospaced(font: Font) -> bool:
    return has_characters(font, "iW") and len({shape(font, c, _PROOF_SIZE).advance for c in "iW"}) == 1


@lru_cache(maxsize=200_000)
def _leaves_ink(path: str, char: str) -> bool:
    return bool(_cached_shape(path, char, _PROOF_SIZE).ink.any())


@cache
def _coverage(path: str) -> bytes:
    known = np.zeros(0x10000, np.uint8)
    known[[code for code in FT2Font(path).get_charmap() if code < len(known)]] = 1
    return known.tobytes().rstrip(b"\0")


@cache
def _only_case(font: Font) -> str:
    """Some fonts draw both cases as "upper", or as "lower". Empty for the others."""
    if not has_characters(font, "gpxP"):
        return ""
    g, p, x, capital_p = (
        glyph.top + len(glyph.ink) for glyph in (shape(font, c, _PROOF_SIZE) for c in "gpxP")
    )
    if min(g, p) <= x + 2:
        return "upper"
    return "lower" if capital_p >= p else ""


def shape(font: Font, char: str, em: int) -> Shape:
    return (_cached_shape if em <= _CACHED_SIZES else _shape)(font.path, char, em)


def bitmap(font: Font, char: str, em: int) -> Shape:
    """In two tones, with every stem on whole pixels, as a bitmap font has it."""
    return _cached_shape(font.path, char, em, "1")


def _shape(path: str, char: str, em: int, mode: str = "L") -> Shape:
    face = _face(path, em)
    left, top, right, bottom = map(int, face.getbbox(char, mode, anchor="ls"))
    canvas = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    pen = ImageDraw.Draw(canvas)
    pen.fontmode = mode
    pen.text((-left, -top), char, fill=255, font=face, anchor="ls")
    inked = canvas.getbbox() or (0, 0, 1, 1)
    return Shape(np.asarray(canvas.crop(inked)), left + inked[0], top + inked[1], face.getlength(char, mode))


_cached_shape = lru_cache(maxsize=80_000)(_shape)


@lru_cache(maxsize=1024)
def _face(path: str, em: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, em, layout_engine=ImageFont.Layout.BASIC)
