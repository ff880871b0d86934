"""One text file per image, one row per label: ICDAR 2013 and 2015, MSRA-TD500 and OpenALPR."""

import math
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from textspot.datasets.formats import text
from textspot.datasets.formats.orientation import as_viewed
from textspot.datasets.formats.tree import Entry, Tree, is_image
from textspot.datasets.labels import Kind, Label
from textspot.files import File

_NUMBER = r"""\"?([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\"?"""
_ROLE = re.compile(r"^(?:gt|res)_|_gt$", re.IGNORECASE)


def _pattern(count: int, start: str = "") -> re.Pattern[str]:
    """`count` numbers and a text. One row keeps to one separator, so that `1,5;2,5` is not four numbers."""
    again = r"[ \t]*(?(mark)(?P=mark)[ \t]*|[ \t])"
    first = r"(?:[ \t]*(?P<mark>[,;|])[ \t]*|[ \t]+)"
    numbers = _NUMBER + first + again.join([_NUMBER] * (count - 1))
    return re.compile(f"{start}{numbers}(?:{again}(?P<text>.*))?")


def _box(numbers: list[float], word: str) -> Label:
    return text.label(text.box(*numbers), word)


def _quad(numbers: list[float], word: str) -> Label:
    return text.label(zip(numbers[::2], numbers[1::2], strict=True), word)


def _plate(numbers: list[float], word: str) -> Label:
    left, top, width, height = numbers
    return text.label(text.box(left, top, left + width, top + height), word)


def _turned_line(numbers: list[float], word: str) -> Label:
    _, difficult, left, top, width, height, radians = numbers
    if difficult not in (0, 1) or not abs(radians) <= 2 * math.pi or word:
        raise ValueError(f"expected {TD500.expected}")
    x, y, cos, sin = left + width / 2, top + height / 2, math.cos(radians), math.sin(radians)
    corners = text.box(-width / 2, -height / 2, width / 2, height / 2)
    turned = [(x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in corners]
    return text.label(turned, "", ignore=bool(difficult))


@dataclass(frozen=True)
class Layout:
    kind: Kind
    expected: str
    pattern: re.Pattern[str]
    build: Callable[[list[float], str], Label]


_IMAGE_NAME = rf"(?P<image>.+?\.[A-Za-z]\w{{1,3}})\"?(?:{text.SEPARATOR})"
BOXES = Layout("scenes", 'left, top, right, bottom, "word"', _pattern(4), _box)
QUADS = Layout("scenes", "x1,y1,x2,y2,x3,y3,x4,y4,word", _pattern(8), _quad)
PLATES = Layout("plates", "image x y width height plate", _pattern(4, _IMAGE_NAME), _plate)
TD500 = Layout("lines", "index difficult x y width height radians", _pattern(7), _turned_line)


def read(tree: Tree) -> Iterator[Entry]:
    for name, file in tree.named(".txt", ".gt", ".csv", ".tsv"):
        stem, suffix = posixpath.splitext(posixpath.basename(name))
        rows = text.numbered_rows(file)
        layout = _layout(rows, suffix.lower())
        if layout is None:
            # Without a row to go by, only its name tells a label file from a read-me or a word list.
            if not _ROLE.search(stem) and not tree.find_image(file, stem):
                continue
            if any(is_image(re.split(text.SEPARATOR, row)[0].strip('"')) for _, row in rows[:1]):
                continue
            layout = BOXES
        labels = tuple(_label(layout, file, number, row) for number, row in rows)
        own_name = stem if not _ROLE.search(stem) or tree.find_image(file, stem) else _ROLE.sub("", stem)
        entry = tree.entry(file, own_name, layout.kind, labels)
        if layout is TD500 and entry.image:
            entry = replace(entry, labels=as_viewed(labels, entry.image))
        yield entry


def _layout(rows: list[tuple[int, str]], suffix: str) -> Layout | None:
    if suffix == ".gt":
        return TD500
    for layout in QUADS, BOXES, PLATES:
        for _, row in rows[:20]:
            found = layout.pattern.fullmatch(row)
            if found and (layout is not PLATES or is_image(found["image"])):
                return layout
    return None


def _label(layout: Layout, file: File, number: int, row: str) -> Label:
    found = layout.pattern.fullmatch(row)
    if not found:
        raise text.bad_row(file, number, row, f"expected {layout.expected}")
    first, _mark, *others = found.groups()[layout is PLATES : -1]
    numbers = [float(first), *map(float, others)]
    try:
        return layout.build(numbers, text.unquoted(found["text"] or ""))
    except ValueError as error:
        raise text.bad_row(file, number, row, str(error)) from error
