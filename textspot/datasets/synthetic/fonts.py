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

_SUFFIXES = {".ttf", ".otf", ".ttc"}
# Families whose letters are ornaments, keys or formula symbols, though they are named like letters.
_NOT_LETTERS = ("math", "initials", "keyboard", "symbol", "emoji", "last resort", "cmex", "cmsy", "cmmi")
_CACHED_SIZES = 60


@dataclass(frozen=True)
class Font:
    path: str
    family: str
    style: str
    file_size: int


class Shape(NamedTuple):
    """A character's coverage (uint8), its corner's offset from the pen on the baseline, and the pen's step."""

    ink: np.ndarray
    left: int
    top: int
    advance: float


def find_fonts(folder: str | os.PathLike[str] | None = None) -> tuple[Font, ...]:
    """The text fonts under `folder`, or else the machine's and those that come with matplotlib."""
    if folder is None:
        bundled = Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVu*")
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
    return all(char == " " or (ord(char) < len(known) and known[ord(char)]) for char in text)


@cache
def _coverage(path: str) -> bytes:
    known = np.zeros(0x10000, np.uint8)
    known[[code for code in FT2Font(path).get_charmap() if code < len(known)]] = 1
    return known.tobytes().rstrip(b"\0")


@cache
def has_lower_case(font: Font) -> bool:
    """False for fonts that draw a, b, c as capitals, large or small."""
    if not has_characters(font, "gpx"):
        return True
    bottoms = [glyph.top + len(glyph.ink) for glyph in (shape(font, char, 40) for char in "gpx")]
    return min(bottoms[:2]) > bottoms[2] + 2


def shape(font: Font, char: str, em: int) -> Shape:
    return (_cached_shape if em <= _CACHED_SIZES else _shape)(font.path, char, em)


def _shape(path: str, char: str, em: int) -> Shape:
    face = _face(path, em)
    left, top, right, bottom = map(int, face.getbbox(char, anchor="ls"))
    canvas = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(canvas).text((-left, -top), char, fill=255, font=face, anchor="ls")
    inked = canvas.getbbox() or (0, 0, 1, 1)
    return Shape(np.asarray(canvas.crop(inked)), left + inked[0], top + inked[1], face.getlength(char))


_cached_shape = lru_cache(maxsize=80_000)(_shape)


@lru_cache(maxsize=256)
def _face(path: str, em: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, em, layout_engine=ImageFont.Layout.BASIC)
