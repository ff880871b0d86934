"""What the text formats share: numbered rows, quoted words, checked coordinates and errors."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from textspot.datasets.labels import Label
from textspot.errors import InputError
from textspot.geometry import Polygon
from textspot.io import files

IGNORE = "###"
MAX_COORDINATE = 1e7
SEPARATOR = r"[ \t]*[,;|][ \t]*|[ \t]+"
# Empty fields may follow a quoted word. `"OPEN",` is such a word, though 2015 could mean the quotes as text.
_QUOTED = re.compile(r'"(.*)"[,;|\s]*')
_QUOTED_AND_MORE = re.compile(r'"[^"]*"\s*[,;|\t]')
# This many rows do not all end alike by chance.
_TELLING = 3

Rows = list[tuple[int, str]]


def numbered_rows(file: files.File) -> Rows:
    """The rows that hold more than separators, less an empty last column."""
    lines = re.split(r"\r\n?|\n", files.read_text(file))
    rows = [(number, row.strip()) for number, row in enumerate(lines, 1) if row.strip(' \t,;|"\x1a')]
    while len(rows) >= _TELLING and {row[-1] for _, row in rows} == {_mark(rows)}:
        rows = [(number, row[:-1].rstrip()) for number, row in rows]
    return rows


def check_one_word_column(file: files.File, rows: Rows, fields: Sequence[str]) -> None:
    """An unquoted word may hold the separator. If every row's does, it parts columns."""
    if len(fields) >= _TELLING and (mark := _mark(rows)):
        two_fields = re.compile(rf'(?!\d{{1,3}}(?:,\d{{3}})+$)[^"{mark}]+[{mark}].')
        if all(map(two_fields.match, fields)):
            raise bad_row(file, *rows[0], "each row has a column too many; remove it, or quote the words")


def _mark(rows: Rows) -> str:
    """The file's separator, unless that is white space."""
    found = re.search(r"[,;|]|\t|\d \d", rows[0][1])
    return found[0] if found and found[0] in ",;|" else ""


def bad_row(file: files.File, number: int, row: str, cause: str) -> InputError:
    return InputError(file.location, f"line {number}: {cause}: {row[:60]!r}")


def unquoted(text: str) -> str:
    """Inside quotes, ICDAR writes a quote as \\" and a spreadsheet as ""."""
    quoted = _QUOTED.fullmatch(text := text.strip())
    if not quoted:
        if _QUOTED_AND_MORE.match(text) or "\t" in text:
            raise ValueError("there are more fields after the word")
        return text
    return re.sub(r'\\(["\\])|"(")', lambda found: found[1] or found[2], quoted[1])


def label(polygon: Iterable[Iterable[float]], text: str, *, ignore: bool = False) -> Label:
    """Raises ValueError for what cannot be a place in an image."""
    if not isinstance(text, str):
        raise ValueError("the text is not a string")
    text = unicodedata.normalize("NFC", text).strip("\0").strip()
    corners: Polygon = tuple((float(x), float(y)) for x, y in polygon)
    if not all(abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE for x, y in corners):
        raise ValueError("a coordinate is out of range")
    return Label(corners, "" if text == IGNORE else text, ignore or text == IGNORE)


def box(left: float, top: float, right: float, bottom: float) -> Polygon:
    if right < left or bottom < top:
        raise ValueError("the box ends before it starts")
    return (left, top), (right, top), (right, bottom), (left, bottom)


def sized_box(left: float, top: float, width: float, height: float) -> Polygon:
    return box(left, top, left + width, top + height)


def pairs(numbers: Sequence[float]) -> Polygon:
    if len(numbers) % 2:
        raise ValueError("a polygon has an odd number of coordinates")
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def turned(polygon: Polygon, degrees: float, pivot: tuple[float, float]) -> Polygon:
    """Clockwise on the screen."""
    (x0, y0), cos, sin = pivot, math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return tuple(
        (x0 + (x - x0) * cos - (y - y0) * sin, y0 + (x - x0) * sin + (y - y0) * cos) for x, y in polygon
    )


def drawn(polygon: Iterable[Iterable[float]], text: str, *, ignore: bool = False) -> Label:
    """A label whose corners may run either way. Four that run anticlockwise may start anywhere."""
    found = label(polygon, text, ignore=ignore)
    points = found.polygon
    if len(points) < 3:
        raise ValueError("a polygon has fewer than three corners")
    if sum(x * v - u * y for (x, y), (u, v) in zip(points, points[1:] + points[:1], strict=True)) >= 0:
        return found
    points = points[::-1]
    if len(points) == 4:
        orders = (points[start:] + points[:start] for start in range(4))
        points = max(
            orders, key=lambda quad: math.cos(math.atan2(quad[1][1] - quad[0][1], quad[1][0] - quad[0][0]))
        )
    return replace(found, polygon=points)


def whole(text: str) -> Label:
    """The label of a whole image. Without text, it is one that nobody could read."""
    found = label((), text)
    return replace(
        found, text="\n".join(filter(None, map(str.strip, found.text.splitlines()))), ignore=not found.text
    )


@contextmanager
def blaming(file: files.File, what: str) -> Iterator[None]:
    """Whatever a file of the wrong shape makes its reader raise becomes an error that names it."""
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        SyntaxError,
        csv.Error,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(file.location, f"{what}: {cause}") from error
