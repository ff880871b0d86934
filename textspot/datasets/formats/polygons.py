"""Total-Text's rows, `x1,y1,…,xn,yn,word`, in a file named after the whole name of its image."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree, is_image
from textspot.datasets.labels import Label
from textspot.io.files import File

_NUMBER = r"\s*[-+]?\d+(?:\.\d*)?\s*"
_ROW = re.compile(rf"((?:{_NUMBER}[,;\t]{_NUMBER}[,;\t])+)(.*)")
# With fewer, a row may be a quadrilateral and a number with commas in it.
_TELLING_POINTS = 6


def read(tree: Tree) -> Iterator[Entry]:
    named = (item for item in tree.sheets(".txt") if is_image(item[0][: -len(".txt")]))
    for _, neighbours in groupby(named, lambda item: posixpath.dirname(item[0])):
        sheets = list(neighbours)
        if any(len(_parsed(row)[0]) >= _TELLING_POINTS for _, _, rows in sheets for _, row in rows):
            for name, file, rows in sheets:
                labels = tuple(_label(file, *row) for row in rows)
                yield tree.entry(file, posixpath.basename(name)[: -len(".txt")], "scenes", labels)


def _parsed(row: str) -> tuple[list[tuple[float, float]], str]:
    found = _ROW.fullmatch(row)
    numbers = [float(digits) for digits in re.split("[,;\t]", found[1])[:-1]] if found else []
    return list(zip(numbers[::2], numbers[1::2], strict=True)), found[2] if found else ""


def _label(file: File, number: int, row: str) -> Label:
    points, word = _parsed(row)
    try:
        if len(points) < 3 and word.strip() != text.IGNORE:
            raise ValueError("expected x1,y1,x2,y2,x3,y3,…,word")
        # The published set marks a few specks with one point.
        return text.label(points if len(points) > 2 else (points * 4)[:4], text.unquoted(word))
    except ValueError as error:
        raise text.bad_row(file, number, row, str(error)) from error
