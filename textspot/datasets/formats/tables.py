"""A row for each image: Hugging Face image folders and Parquet, and JSON Lines."""

import csv
import json
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from textspot.datasets.formats import mmocr, text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.datasets.labels import Kind, Label
from textspot.io import files
from textspot.io.files import File

_TEXT_COLUMNS = ("text", "transcription", "label", "word")
_PATH_COLUMNS = ("file_name", "filename")


def read(tree: Tree) -> Iterator[Entry]:
    for name, file, rows in tree.sheets(".jsonl", ".ndjson", ".json", ".txt", ".csv", ".tsv"):
        if posixpath.basename(name).lower() in ("metadata.csv", "metadata.tsv"):
            yield from _csv(tree, file)
        elif any(row.startswith("{") and row.endswith("}") and _names_image(row) for _, row in rows[:3]):
            for number, row in rows:
                with text.blaming(file, f"line {number}"):
                    yield _listed(tree, file, json.loads(row))
    for _, file in tree.named(".parquet"):
        with text.blaming(file, "not a table of labelled images"):
            yield from _parquet(tree, file)


def labels_in(row: Mapping[str, Any]) -> tuple[Kind, tuple[Label, ...]]:
    """`objects` has a list of boxes, each x, y, width and height as on the hub, and one of their texts."""
    if "annotations" in row:
        return "scenes", mmocr.labels_in_row(row)
    if objects := row.get("objects"):
        objects = json.loads(objects) if isinstance(objects, str) else objects
        boxes = zip(objects["bbox"], _text_in(objects), strict=True)
        return "scenes", tuple(text.label(text.sized_box(*box), word or "") for box, word in boxes)
    return "words", (text.whole(_text_in(row)),)


def _text_in(row: Mapping[str, Any]) -> Any:
    for name in (name for name in _TEXT_COLUMNS if name in row):
        return row[name]
    raise ValueError(f"there is no column called {', '.join(_TEXT_COLUMNS[:-1])} or {_TEXT_COLUMNS[-1]}")


def _names_image(row: str) -> bool:
    try:
        return not json.loads(row).keys().isdisjoint(_PATH_COLUMNS)
    except (ValueError, RecursionError):
        return False


def _listed(tree: Tree, file: File, row: Mapping[str, Any]) -> Entry:
    return tree.entry(file, row.get("filename") or row["file_name"], *labels_in(row))


def _csv(tree: Tree, file: File) -> Iterator[Entry]:
    """Whatever stands above the heading is a title."""
    lines = files.read_text(file).splitlines(keepends=True)
    start = next((n for n, line in enumerate(lines[:5]) if "file_name" in line.lower()), None)
    if start is None:
        return
    table = csv.reader(lines[start:], delimiter=max(",;\t|", key=lines[start].count), skipinitialspace=True)
    names = [name.strip().lower() for name in next(table)]
    for cells in (cells for cells in table if "".join(cells).strip()):
        with text.blaming(file, f"line {start + table.line_num}"):
            if len(cells) < len(list(filter(None, names))) or "".join(cells[len(names) :]).strip():
                raise ValueError(f"it has {len(cells)} fields, and the heading {len(names)}")
            yield _listed(tree, file, dict(zip(names, map(str.strip, cells), strict=False)))


def _parquet(tree: Tree, file: File) -> Iterator[Entry]:
    """The images stay in the file until they are needed."""
    from pyarrow import parquet

    with files.seekable(file) as stream:
        table = parquet.ParquetFile(stream)
        wanted = [
            name for name in table.schema_arrow.names if name in (*_TEXT_COLUMNS, *_PATH_COLUMNS, "objects")
        ]
        rows = table.read(wanted).to_pylist()
    cells = dict(files.members(file, str))
    if not cells:
        yield from (_listed(tree, file, row) for row in rows if not row.keys().isdisjoint(_PATH_COLUMNS))
        return
    column = "image" if "0.image" in cells else next(iter(cells)).partition(".")[2]
    for number in range(table.metadata.num_rows):
        image = cells[f"{number}.{column}"]
        with text.blaming(file, f"row {number}"):
            yield Entry(tree.name_of(image), file, *labels_in(rows[number] if wanted else {}), image)
