"""The zip that ICDAR's scoring scripts take: `res_<image>.txt` with a row for each word.

Each script accepts one form of row: four corners (2015) or a box (2013), with the text or without.
"""

import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from typing import IO

from textspot.export.records import bounds, encoded, images, words
from textspot.io.outputs import Stems
from textspot.io.text import one_line
from textspot.scene import Record


def _write(
    place: Callable[[Record, Record], list[int]],
    with_text: bool,
    records: Iterable[Record],
    stream: IO[bytes],
) -> None:
    stems = Stems()
    with zipfile.ZipFile(stream, "w") as archive:
        for _, image in images(records, "icdar"):
            rows = [
                ",".join([*map(str, place(word, image)), *[_transcription(word["text"])] * with_text])
                for word in words(image)
                if word["text"] or not with_text
            ]
            name = f"res_{stems.claim(image['source'], image.get('page'))}.txt"
            content = encoded("".join(f"{row}\r\n" for row in rows))
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def _corners(word: Record, image: Record) -> list[int]:
    return [round(coordinate) for point in word["polygon"] for coordinate in point]


def _box(word: Record, image: Record) -> list[int]:
    left, top, right, bottom = bounds([word], image)
    return [left, top, right - 1, bottom - 1]


def _transcription(text: str) -> str:
    """The scripts take a pair of outer quotes off, and undo escapes within them."""
    text = one_line(text)
    if '"' not in text and "," not in text:
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


write = partial(_write, _corners, True)
write_detection = partial(_write, _corners, False)
write_2013 = partial(_write, _box, True)
write_2013_detection = partial(_write, _box, False)
