"""Plain text: a line for each line. Several images get headings, as `head` gives them."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import IO

from textspot.export.records import encoded
from textspot.io.text import one_line
from textspot.scene import Record


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    records = iter(records)
    first_two = list(islice(records, 2))
    has_headings = len({_title(record) for record in first_two}) > 1
    last_title = None
    for record in chain(first_two, records):
        if "error" in record:
            continue
        title = _title(record)
        lines = [line["text"] for line in record.get("lines", [record]) if line["text"]]
        if title != last_title and (has_headings or last_title is not None):
            lines[:0] = [f"==> {title} <=="] if last_title is None else ["", f"==> {title} <=="]
        last_title = title
        stream.write(encoded("".join(f"{one_line(line)}\n" for line in lines)))


def _title(record: Record) -> str:
    return record["source"] + (f", page {record['page']}" if "page" in record else "")
