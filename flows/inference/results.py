"""The records of a run, which wait in a temporary file so that the driver holds none."""

import json
import os
import tempfile
from typing import IO

from textspot.errors import TextspotError
from textspot.scene import Record

_LENGTH_BITS = 40


class Results:
    """One reading's records by key. `computed` has the keys that this run read."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.computed: set[bytes] = set()
        self.errors: dict[bytes, str] = {}
        self._spool = spool
        self._places: dict[bytes, int] = {}

    def add(self, key: bytes, records: bytes) -> None:
        self._places[key] = self._spool.tell() << _LENGTH_BITS | len(records)
        try:
            self._spool.write(records)
            self._spool.flush()
        except OSError as error:
            raise TextspotError(
                f"{tempfile.gettempdir()}: {error.strerror}; set TMPDIR to a folder with room"
            ) from error

    def records(self, key: bytes) -> list[Record]:
        start, length = divmod(self._places[key], 1 << _LENGTH_BITS)
        return json.loads(os.pread(self._spool.fileno(), length, start))
