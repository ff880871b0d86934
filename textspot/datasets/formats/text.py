"""What the text formats share: numbered rows, quoted words and checked coordinates."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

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
