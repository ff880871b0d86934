"""What `read`, `batch` or `video` wrote, as tables of whole pages of a bounded size."""

import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow
from pyarrow import compute, parquet

from textspot.errors import InputError, UsageError
from textspot.export import table
from textspot.io import files
from textspot.scene import Record
from textspot.search.matching import NEW_LINE, NEW_PAGE, SAME_LINE

CORNERS = [f"{axis}{corner}" for corner in "1234" for axis in "xy"]
_SCHEMA = pyarrow.schema(
    (name, table.WORD_COLUMNS[name])
    for name in ("source", "page", "line", "text", "score", "start", "end", *CORNERS)
)
_ROWS_AT_ONCE = 200_000


def tables(location: files.Location) -> Iterator[pyarrow.Table]:
    held, count = [], 0
    for batch in _batches(location):
        held.append(batch)
        if (count := count + len(batch)) >= _ROWS_AT_ONCE:
            rows = pyarrow.concat_tables(held)
            # The last page may go on in the next batch.
            last = int(np.flatnonzero(breaks(rows) == NEW_PAGE)[-1])
            held, count = [rows.slice(last)], 0
            if last:
                yield rows.slice(0, last)
    if sum(map(len, held)):
        yield pyarrow.concat_tables(held)


def breaks(rows: pyarrow.Table) -> np.ndarray:
    """What comes before each row. A video's track is a page of its own."""

    def changes(name: str, compare: object = compute.not_equal) -> np.ndarray:
        return compare(rows[name][1:], rows[name][:-1]).fill_null(True).to_numpy()  # type: ignore[operator]

    is_new_page = changes("source") | changes("page") | changes("line", compute.less)
    return np.append(
        NEW_PAGE, np.where(is_new_page, NEW_PAGE, np.where(changes("line"), NEW_LINE, SAME_LINE))
    )


def _batches(location: files.Location) -> Iterator[pyarrow.Table]:
    try:
        # A folder is a partitioned data set, whose other files are not results.
        is_table = files.is_archive(os.fspath(location))
        found = [("", files.at(location))] if is_table else files.walk(location)
        parts = [file for name, file in found if not name or _is_part(name)]
        if not parts:
            raise UsageError(f"{location}: there is no Parquet or JSON Lines file in it")
        for file in parts:
            with files.seekable(file) as stream:
                is_parquet = stream.read(4) == b"PAR1"
                stream.seek(0)
                yield from (_parquet if is_parquet else _json_lines)(stream, file.location)
    except InputError as error:
        raise UsageError(str(error)) from error


def _is_part(name: str) -> bool:
    return name.lower().endswith((".parquet", ".jsonl")) and not any(
        part.startswith("_") for part in Path(name).parts
    )


def _parquet(stream: IO[bytes], name: str) -> Iterator[pyarrow.Table]:
    try:
        file = parquet.ParquetFile(stream)
        present = [column for column in _SCHEMA.names if column in file.schema_arrow.names]
        if not {"source", "text"} <= set(present):
            raise InputError(name, "it has no columns `source` and `text`, so it is not a table of results")
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(row_groups=[group], columns=present, use_threads=False):
                columns = [
                    batch[each] if each in present else pyarrow.nulls(len(batch)) for each in _SCHEMA.names
                ]
                yield pyarrow.table(columns, _SCHEMA.names).cast(_SCHEMA)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(name, "the Parquet file is damaged or cut short") from error


def _json_lines(stream: IO[bytes], name: str) -> Iterator[pyarrow.Table]:
    number = failures = 0

    def records() -> Iterator[Record]:
        nonlocal number, failures
        for line in stream:
            number += 1
            if line.strip():
                record = json.loads(line)
                failures += "error" in record
                if not {"lines", "start", "error"} & record.keys():
                    raise KeyError("lines")
                yield record

    try:
        yield from (rows.select(_SCHEMA.names) for rows in table.tables(records()))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            name, f"line {number} is not a result; search takes JSON Lines or Parquet"
        ) from error
    if failures:
        warnings.warn(
            f"{name}: {failures} of its inputs could not be read, and so were not searched", stacklevel=1
        )
