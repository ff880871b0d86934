"""Tesseract's TSV: a row for each page, block, paragraph, line and word. Nothing is quoted, as there."""

from collections.abc import Iterable, Iterator
from typing import IO

from textspot.export.records import blocks, bounds, encoded, images
from textspot.io.text import one_line
from textspot.scene import Record

COLUMNS = "level page_num block_num par_num line_num word_num left top width height conf text"


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    stream.write(encoded(COLUMNS.replace(" ", "\t") + "\n"))
    for page, record in images(records, "tsv"):
        stream.write(encoded("".join(_rows(page, record))))


def _rows(page: int, image: Record) -> Iterator[str]:
    yield _row([page], (0, 0, image["width"], image["height"]))
    for block_number, lines in enumerate(blocks(image), 1):
        yield _row([page, block_number], bounds(lines, image))
        yield _row([page, block_number, 1], bounds(lines, image))
        for line_number, line in enumerate(lines, 1):
            yield _row([page, block_number, 1, line_number], bounds([line], image))
            for number, word in enumerate(line["words"], 1):
                place = [page, block_number, 1, line_number, number]
                yield _row(place, bounds([word], image), round(100 * word["score"], 2), word["text"])


def _row(place: list[int], box: tuple[int, int, int, int], confidence: float = -1, text: str = "") -> str:
    left, top, right, bottom = box
    numbers = [len(place), *place, *[0] * (5 - len(place)), left, top, right - left, bottom - top, confidence]
    return "\t".join([*map(str, numbers), one_line(text)]) + "\n"
