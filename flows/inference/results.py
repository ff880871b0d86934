"""The records of a run, which wait in a temporary file so that the driver holds none."""

import json
import os
import tempfile
from typing import IO

from textspot.errors import TextspotError
from textspot.scene import Record
from textspot.tasks.worker.items import Item

_LENGTH_BITS = 40


class Results:
    """One job's records for each item. `computed` has the keys that this run read.

    Equal files share their records, but for the error of a file that changed or went during the run.
    """

    def __init__(self, spool: IO[bytes]) -> None:
        self.computed: set[bytes] = set()
        self.errors: dict[bytes, str] = {}
        self.file_errors: dict[tuple[bytes, str], str] = {}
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

    def error(self, item: Item) -> str | None:
        return self.file_errors.get((item.key, item.file.location)) or self.errors.get(item.key)

    def records(self, item: Item) -> list[Record]:
        if error := self.file_errors.get((item.key, item.file.location)):
            return [{"error": error}]
        start, length = divmod(self._places[item.key], 1 << _LENGTH_BITS)
        return json.loads(os.pread(self._spool.fileno(), length, start))
