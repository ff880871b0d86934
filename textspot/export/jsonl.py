"""JSON Lines: the records as they are."""

import json
from collections.abc import Iterable
from typing import IO

from textspot.export.records import encoded
from textspot.scene import Record

# `str.splitlines` breaks at these, and JSON leaves them bare.
_LINE_BREAKS = "\x85\u2028\u2029"


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    for record in records:
        line = json.dumps(record, ensure_ascii=False)
        for char in _LINE_BREAKS:
            line = line.replace(char, f"\\u{ord(char):04x}")
        stream.write(encoded(line + "\n"))
