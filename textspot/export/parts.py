"""One output from parts that were written apart, each with some of the records."""

import io
import json
from collections.abc import Callable, Iterable
from typing import IO

from textspot.scene import Record


def _join_lines(parts: Iterable[bytes], stream: IO[bytes]) -> None:
    stream.writelines(parts)


def _join_csv(parts: Iterable[bytes], stream: IO[bytes]) -> None:
    stream.writelines(part.partition(b"\n")[2] if number else part for number, part in enumerate(parts))


def _join_parquet(parts: Iterable[bytes], stream: IO[bytes]) -> None:
    from pyarrow import parquet

    tables = (parquet.ParquetFile(io.BytesIO(part)).read(use_threads=False) for part in parts)
    first = next(tables)
    with parquet.ParquetWriter(stream, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


# The formats whose parts can be joined without a look at their records. The others number or name what
# they write by all that came before, so their parts are JSON Lines.
JOINERS: dict[str, Callable[[Iterable[bytes], IO[bytes]], None]] = {
    "jsonl": _join_lines,
    "csv": _join_csv,
    "parquet": _join_parquet,
}


def part_format(format: str) -> str:
    return format if format in JOINERS else "jsonl"


def records_in(parts: Iterable[bytes]) -> Iterable[Record]:
    return (json.loads(line) for part in parts for line in part.splitlines())
