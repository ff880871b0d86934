"""What the text formats share: numbered rows, quoted words and checked coordinates."""

import re
from collections.abc import Iterable

from textspot import files
from textspot.datasets.labels import Label
from textspot.errors import InputError
from textspot.scene import Polygon

IGNORE = "###"
MAX_COORDINATE = 1e7
SEPARATOR = r"[ \t]*[,;|][ \t]*|[ \t]+"
# Empty fields may follow a quoted word. `"OPEN",` is such a word, though 2015 could mean the quotes as text.
_QUOTED = re.compile(r'"(.*)"[,;|\s]*')
_QUOTED_AND_MORE = re.compile(r'"[^"]*"\s*[,;|\t]')


def numbered_rows(file: files.File) -> list[tuple[int, str]]:
    """The rows that hold more than separators."""
    rows = re.split(r"\r\n?|\n", files.read_text(file))
    return [(number, row.strip()) for number, row in enumerate(rows, 1) if row.strip(' \t,;|"\x1a')]


def bad_row(file: files.File, number: int, row: str, cause: str) -> InputError:
    return InputError(file.location, f"line {number}: {cause}: {row[:60]!r}")


def unquoted(text: str) -> str:
    """Inside quotes, ICDAR writes a quote as \\" and a spreadsheet as ""."""
    quoted = _QUOTED.fullmatch(text := text.strip())
    if not quoted:
        if _QUOTED_AND_MORE.match(text):
            raise ValueError("there are more fields after the word")
        return text
    return re.sub(r'\\(["\\])|"(")', lambda found: found[1] or found[2], quoted[1])


def label(polygon: Iterable[Iterable[float]], text: str, *, ignore: bool = False) -> Label:
    """Raises ValueError for what cannot be a place in an image."""
    if not isinstance(text, str):
        raise ValueError("the text is not a string")
    corners: Polygon = tuple((float(x), float(y)) for x, y in polygon)
    if not all(abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE for x, y in corners):
        raise ValueError("a coordinate is out of range")
    return Label(corners, "" if text == IGNORE else text, ignore or text == IGNORE)


def box(left: float, top: float, right: float, bottom: float) -> Polygon:
    if right < left or bottom < top:
        raise ValueError("the box ends before it starts")
    return (left, top), (right, top), (right, bottom), (left, bottom)
