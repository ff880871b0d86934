"""The records of some items, from the groups that held them before and the batches that read them now."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from typing import IO

from textspot.errors import TextspotError
from textspot.scene import Record
from textspot.storage.index import read_each
from textspot.storage.records import read_records
from textspot.storage.store import Store
from textspot.tasks.inference import BatchResult


class Spool:
    """Bytes that wait in a temporary file, so that no process holds a run's records."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def put(self, content: bytes) -> tuple[int, int]:
        """Gives what `get` takes."""
        place = len(content), self._file.tell()
        try:
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise TextspotError(
                f"{tempfile.gettempdir()}: {error.strerror}; set TMPDIR to a folder with room"
            ) from error
        return place

    def get(self, place: tuple[int, int]) -> bytes:
        return os.pread(self._file.fileno(), *place)


@contextmanager
def spooling() -> Iterator[Spool]:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (closing its buffer would try a failed write again)
    try:
        yield Spool(file)
    finally:
        file.raw.close()


class Results:
    """`computed` has the keys that this run read. If any group is `lost`, some items have no records.

    Equal files share their records, but for the error of a file that changed or went during the run.
    """

    def __init__(
        self,
        store: Store,
        spool: Spool,
        keys: Set[bytes],
        stored: Iterable[str],
        batches: Sequence[BatchResult],
    ) -> None:
        self.computed: set[bytes] = set()
        self.lost: list[str] = []
        self._spool = spool
        self._errors: dict[bytes, str | None] = {}
        self._file_errors: dict[tuple[bytes, str], str | None] = {}
        self._places: dict[bytes, tuple[int, int]] = {}
        fresh = {batch.group for batch in batches if batch.group}
        groups = [store.group(path) for path in sorted({*stored, *fresh})]
        for group, records in read_each(store, groups, read_records, self.lost.append):
            for key in records.keys() & keys:
                self._places[key] = spool.put(records[key])
                if group.path in fresh:
                    self.computed.add(key)
        for batch in batches:
            for key, (location, failure) in batch.failures.items():
                self.computed.add(key)
                if failure.is_about_file:
                    self._file_errors[key, location] = failure.error
                elif key in keys:
                    self._errors[key], self._places[key] = failure.error, spool.put(failure.records)

    def error(self, key: bytes, location: str) -> str | None:
        return self._file_errors.get((key, location)) or self._errors.get(key)

    def records(self, key: bytes, location: str) -> list[Record]:
        if error := self._file_errors.get((key, location)):
            return [{"error": error}]
        return json.loads(self._spool.get(self._places[key]))
