"""CSV and Parquet: a row for each word, line or image. A video has a row for each track."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import IO, Any

from textspot.export import Rows
from textspot.export.records import bounds, encoded, words
from textspot.scene import Record

_PLACE = {
    **dict.fromkeys(["left", "top", "width", "height"], "int32"),
    **dict.fromkeys(["angle", "x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4", "start", "end"], "float64"),
}
WORD_COLUMNS = {
    "source": "string",
    **dict.fromkeys(["page", "line", "word"], "int32"),
    **dict.fromkeys(["text", "raw"], "string"),
    "score": "float64",
    **_PLACE,
}
_LINE_COLUMNS = {
    "source": "string",
    **dict.fromkeys(["page", "block", "line"], "int32"),
    "text": "string",
    "score": "float64",
    **_PLACE,
}
_IMAGE_COLUMNS = {
    "source": "string",
    "page": "int32",
    **dict.fromkeys(["text", "error"], "string"),
    "score": "float64",
    **dict.fromkeys(["words", "width", "height"], "int32"),
    **dict.fromkeys(["start", "end"], "float64"),
}
_ROWS_PER_GROUP = 20_000
# A spreadsheet runs what starts like this, unless it is a plain number or a lone sign.
_FORMULA = re.compile(r"(?![+-]?[\d.,]*%?\Z)(\s*[=+\-@＝＋－＠]|[\t\r\n])")
# A terminal obeys these, and CSV has no escapes of its own.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def write_csv(records: Iterable[Record], stream: IO[bytes], rows: Rows = "word") -> None:
    columns, rows_of = _KINDS[rows]
    stream.write(_csv([list(columns)]))
    for record in records:
        stream.write(_csv([_inert(cell) for cell in row] for row in rows_of(record)))


def write_parquet(records: Iterable[Record], stream: IO[bytes], rows: Rows = "word") -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(stream, schema_of(rows), compression="zstd") as writer:
        for table in tables(records, rows):
            writer.write_table(table)


def schema_of(rows: Rows) -> Any:
    import pyarrow

    return pyarrow.schema(_KINDS[rows][0].items())


def tables(records: Iterable[Record], rows: Rows = "word") -> Iterator[Any]:
    """Arrow tables of a bounded size."""
    import pyarrow

    each_row = (row for record in records for row in _KINDS[rows][1](record))
    # An image's row holds a whole page of text.
    while group := list(islice(each_row, _ROWS_PER_GROUP // (10 if rows == "image" else 1))):
        yield pyarrow.table(list(map(list, zip(*group, strict=True))), schema=schema_of(rows))


def _word_rows(record: Record) -> Iterator[list[Any]]:
    source = _source(record)
    if "start" in record:
        yield [source, None, None, None, record["text"], None, record["score"], *_track_place(record)]
    for line_number, line in enumerate(record.get("lines", ()), 1):
        for number, word in enumerate(line["words"], 1):
            position = [source, record.get("page", 1), line_number, number]
            yield [*position, word["text"], word["raw"], word["score"], *_place(word, line, record)]


def _line_rows(record: Record) -> Iterator[list[Any]]:
    source = _source(record)
    if "start" in record:
        yield [source, None, None, None, record["text"], record["score"], *_track_place(record)]
    for number, line in enumerate(record.get("lines", ()), 1):
        position = [source, record.get("page", 1), line.get("block", 1), number]
        yield [*position, line["text"], line["score"], *_place(line, line, record)]


def _image_rows(record: Record) -> Iterator[list[Any]]:
    row = record | {"source": _source(record)}
    if "error" in record:
        row["error"] = encoded(record["error"]).decode()
    elif "lines" in record:
        scores = [word["score"] for word in words(record) if word["text"]]
        row |= {
            "page": record.get("page", 1),
            "text": "\n".join(line["text"] for line in record["lines"] if line["text"]),
            "score": round(sum(scores) / len(scores), 4) if scores else None,
            "words": len(scores),
        }
    else:
        row["words"] = len(record["text"].split())
    yield list(map(row.get, _IMAGE_COLUMNS))


_KINDS: dict[Rows, tuple[dict[str, str], Callable[[Record], Iterator[list[Any]]]]] = {
    "word": (WORD_COLUMNS, _word_rows),
    "line": (_LINE_COLUMNS, _line_rows),
    "image": (_IMAGE_COLUMNS, _image_rows),
}


def _source(record: Record) -> str:
    return encoded(record["source"]).decode()


def _place(part: Record, line: Record, image: Record) -> list[Any]:
    return [*_box(part, image), line["angle"], *_corners(part), None, None]


def _track_place(track: Record) -> list[Any]:
    return [*_box(track, None), None, *_corners(track), track["start"], track["end"]]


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
