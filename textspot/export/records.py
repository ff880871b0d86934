"""What the formats need of a JSON record."""

import math
import warnings
from collections.abc import Iterable, Iterator
from itertools import groupby

from textspot.scene import Record


def images(records: Iterable[Record], format: str) -> Iterator[tuple[int, Record]]:
    """The images that were read, each with its place among all the records, from 1."""
    for number, record in enumerate(records, 1):
        if "lines" in record:
            yield number, record
        elif "error" not in record:
            warnings.warn(f"{record['source']}: {format} cannot hold a video's text; use jsonl", stacklevel=1)


def words(record: Record) -> list[Record]:
    return [word for line in record["lines"] for word in line["words"]]


def blocks(record: Record) -> list[list[Record]]:
    return [list(lines) for _, lines in groupby(record["lines"], lambda line: line.get("block"))]


def bounds(parts: Iterable[Record], image: Record | None = None) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the whole pixels that the parts' polygons touch, within the image."""
    xs, ys = zip(*(point for part in parts for point in part["polygon"]), strict=True)
    width, height = (image["width"], image["height"]) if image else (2**31 - 1, 2**31 - 1)
    left, top = min(max(math.floor(min(xs)), 0), width - 1), min(max(math.floor(min(ys)), 0), height - 1)
    right, bottom = min(math.ceil(max(xs)), width), min(math.ceil(max(ys)), height)
    return left, top, max(right, left + 1), max(bottom, top + 1)


def encoded(text: str) -> bytes:
    """A file name's undecodable bytes become `\\\\udcNN`, which JSON reads back as the same name."""
    return text.encode(errors="backslashreplace")
