"""JSON Lines: the records as they are."""

import json
import re
from collections.abc import Iterable
from typing import IO

from textspot.export.records import encoded
from textspot.scene import Record

# JSON leaves these bare, though a terminal obeys some and `str.splitlines` breaks at others.
_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029]")


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    for record in records:
        line = _CONTROLS.sub(lambda char: f"\\u{ord(char[0]):04x}", json.dumps(record, ensure_ascii=False))
        stream.write(encoded(line + "\n"))
