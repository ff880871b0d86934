"""CSV and Parquet: a row for each word of an image, and for each track of a video."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from textspot.export.records import bounds, encoded
from textspot.scene import Record

COLUMNS = {
    "source": "string",
    **dict.fromkeys(["page", "line", "word"], "int32"),
    **dict.fromkeys(["text", "raw"], "string"),
    "score": "float64",
    **dict.fromkeys(["left", "top", "width", "height"], "int32"),
    **dict.fromkeys(["angle", "x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4", "start", "end"], "float64"),
}
_ROWS_PER_GROUP = 20_000
# A spreadsheet runs what starts like this, unless it is a plain number or a lone sign.
_FORMULA = re.compile(r"(?![+-]?[\d.,]*%?\Z)(\s*[=+\-@＝＋－＠]|[\t\r\n])")
# A terminal obeys these, and CSV has no escapes of its own.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write_csv(records: Iterable[Record], stream: IO[bytes]) -> None:
    stream.write(_csv([list(COLUMNS)]))
    for record in records:
        stream.write(_csv([_inert(cell) for cell in row] for row in _rows(record)))


def write_parquet(records: Iterable[Record], stream: IO[bytes]) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema(COLUMNS.items())
    rows = (row for record in records for row in _rows(record))
    with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        while group := list(islice(rows, _ROWS_PER_GROUP)):
            writer.write_table(pyarrow.table(list(map(list, zip(*group, strict=True))), schema=schema))


def _rows(record: Record) -> Iterator[list[Any]]:
    source = encoded(record["source"]).decode()
    if "start" in record:
        described = [record["text"], None, record["score"], *_box(record, None), None, *_corners(record)]
        yield [source, None, None, None, *described, record["start"], record["end"]]
    for line_number, line in enumerate(record.get("lines", ()), 1):
        for number, word in enumerate(line["words"], 1):
            described = [word["text"], word["raw"], word["score"], *_box(word, record), line["angle"]]
            yield [
                source,
                record.get("page", 1),
                line_number,
                number,
                *described,
                *_corners(word),
                None,
                None,
            ]


def _box(part: Record, image: Record | None) -> list[int]:
    left, top, right, bottom = bounds([part], image)
    return [left, top, right - left, bottom - top]


def _corners(part: Record) -> list[float]:
    return [coordinate for point in part["polygon"] for coordinate in point]


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return "'" * bool(_FORMULA.match(cell)) + _CONTROLS.sub(lambda char: f"\\x{ord(char[0]):02x}", cell)


def _csv(rows: Iterable[list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return encoded(text.getvalue())
