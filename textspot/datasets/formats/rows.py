"""One text file per image, one row per label: ICDAR 2013 and 2015, MSRA-TD500 and OpenALPR."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from textspot.datasets.formats import text
from textspot.datasets.formats.orientation import as_viewed
from textspot.datasets.formats.tree import Entry, Tree, is_image
from textspot.datasets.labels import Kind, Label
from textspot.io.files import File

_DIGITS = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER = f'({_DIGITS}|"{_DIGITS}")'
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_ROLE = re.compile(r"^(?:gt|res)_|_gt$", re.IGNORECASE)
_MORE_CORNERS = re.compile(rf"(?!\d{{1,3}}(?:,\d{{3}})*,0\d\d){_DIGITS}(?:[,; \t]+{_DIGITS}){{3}}")


def _pattern(count: int, start: str = "") -> re.Pattern[str]:
    """`count` numbers and a text. One row keeps to one separator, so that `1,5;2,5` is not four numbers."""
    again = r"[ \t]*(?(mark)(?P=mark)[ \t]*|[ \t])"
    first = r"(?:[ \t]*(?P<mark>[,;|])[ \t]*|[ \t]+)"
    numbers = _NUMBER + first + again.join([_NUMBER] * (count - 1))
    return re.compile(f"{start}{numbers}(?:{again}(?P<text>.*))?")


def _box(numbers: list[float], word: str) -> Label:
    return text.label(text.box(*numbers), word)


def _quad(numbers: list[float], word: str) -> Label:
    return text.label(text.pairs(numbers), word)


def _plate(numbers: list[float], word: str) -> Label:
    return text.label(text.sized_box(*numbers), word)


def _turned_line(numbers: list[float], word: str) -> Label:
    _, difficult, left, top, width, height, radians = numbers
    if difficult not in (0, 1) or not abs(radians) <= 2 * math.pi or word:
        raise ValueError(f"expected {TD500.expected}")
    turned = text.turned(
        text.sized_box(left, top, width, height), math.degrees(radians), (left + width / 2, top + height / 2)
    )
    return text.label(turned, "", ignore=bool(difficult))


@dataclass(frozen=True, eq=False)
class Layout:
    kind: Kind
    expected: str
    pattern: re.Pattern[str]
    build: Callable[[list[float], str], Label]

    def fits(self, row: str) -> bool:
        found = self.pattern.fullmatch(row)
        return bool(found and (self.kind != "plates" or is_image(found["image"])))


_IMAGE_NAME = rf"(?P<image>.+?\.[A-Za-z]\w{{1,3}})\"?(?:{text.SEPARATOR})"
BOXES = Layout("scenes", 'left, top, right, bottom, "word"', _pattern(4), _box)
QUADS = Layout("scenes", "x1,y1,x2,y2,x3,y3,x4,y4,word", _pattern(8), _quad)
PLATES = Layout("plates", "image x y width height plate", _pattern(4, _IMAGE_NAME), _plate)
TD500 = Layout("lines", "index difficult x y width height radians", _pattern(7), _turned_line)
LAYOUTS = QUADS, BOXES, PLATES


def read(tree: Tree) -> Iterator[Entry]:
    for _, named in groupby(
        tree.sheets(".txt", ".gt", ".csv", ".tsv"), lambda item: posixpath.dirname(item[0])
    ):
        sheets = [(file, rows) for _, file, rows in named]
        layouts = [_layout(tree, file, rows) for file, rows in sheets]
        # One row can pass for either year's: a quadrilateral cut short, or a box whose word is 1,000,000,000.
        votes = Counter(layout for layout, (_, rows) in zip(layouts, sheets, strict=True) if rows)
        usual = max(QUADS, BOXES, key=votes.__getitem__)
        for layout, (file, rows) in zip(layouts, sheets, strict=True):
            if layout:
                yield _entry(tree, file, rows, usual if layout in (BOXES, QUADS) else layout)


def _layout(tree: Tree, file: File, rows: text.Rows) -> Layout | None:
    """None for a text file of another kind, such as a read-me or a list."""
    if file.location.lower().endswith(".gt"):
        return TD500
    # ICDAR's notes on where each word was cut from, and on the colours of a mask.
    if _stem(file) == "coords" or (
        _stem(file).endswith("_GT") and f"{tree.name_of(file)[:-4]}.bmp" in tree.listing
    ):
        return None
    votes = Counter(next(filter(lambda layout: layout.fits(row), LAYOUTS), None) for _, row in rows[:20])
    layout = max(LAYOUTS, key=votes.__getitem__)
    if votes[layout]:
        return layout
    if any(is_image(re.split(text.SEPARATOR, row)[0].strip('"')) for _, row in rows[:20]):
        return None
    stem = _stem(file)
    numbered_result = tree.as_results and not tree.is_one_file and re.search(r"\d", stem)
    return BOXES if _ROLE.search(stem) or numbered_result or tree.find_image(file, stem) else None


def _entry(tree: Tree, file: File, rows: text.Rows, layout: Layout) -> Entry:
    matches = [layout.pattern.fullmatch(row) for _, row in rows]
    labels = tuple(_label(layout, file, *row, found) for row, found in zip(rows, matches, strict=True))
    text.check_one_word_column(file, rows, [found["text"] or "" for found in matches if found])
    if layout is PLATES and matches[0]:
        # A row names its image, suffix and all. Published rows may name one that has since been renamed.
        named = matches[0]["image"].strip('"').replace("\\", "/").rpartition("/")[2]
        if posixpath.splitext(named)[0] == _stem(file):
            return tree.entry(file, named, layout.kind, labels)
    stem = _stem(file)
    # Where `gt_1.png` lies beside `1.jpg`, it is the mask.
    bare = _ROLE.sub("", stem)
    name = stem if not tree.find_image(file, bare) and tree.find_image(file, stem) else bare
    entry = tree.entry(file, name, layout.kind, labels)
    return replace(entry, labels=as_viewed(labels, entry.image)) if layout is TD500 and entry.image else entry


def _label(layout: Layout, file: File, number: int, row: str, found: re.Match[str] | None) -> Label:
    try:
        if not found or (layout is BOXES and _MORE_CORNERS.match(found["text"] or "")):
            raise ValueError(f"expected {layout.expected}")
        first, mark, *others = found.groups()[layout is PLATES : -1]
        # Spreadsheets that part fields with semicolons write a thousand as 1.000.
        if mark == ";" and any(map(_THOUSANDS.fullmatch, (first, *others))):
            raise ValueError("a point may mark thousands here; write the numbers without")
        numbers = [float(digits.strip('"')) for digits in (first, *others)]
        return layout.build(numbers, text.unquoted(found["text"] or ""))
    except ValueError as error:
        raise text.bad_row(file, number, row, str(error)) from error


def _stem(file: File) -> str:
    return posixpath.splitext(posixpath.basename(file.location))[0]
