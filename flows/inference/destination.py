"""`--out`: a local file or an object in a bucket, which appears whole or not at all."""

import os
import tempfile
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from textspot import export
from textspot.base import ImageReader
from textspot.errors import UsageError
from textspot.io.files import Location, is_remote
from textspot.io.inputs import Input
from textspot.scene import Record
from textspot.storage.objects import Objects, StoreError


class Destination:
    """Checked when it is made, so that a wrong output costs no work."""

    def __init__(self, location: Location, format: str | None = None) -> None:
        self._location = "/dev/stdout" if os.fspath(location) == "-" else os.fspath(location)
        self._bucket: Objects | None = None
        if not is_remote(location):
            self._format = export.check_output(self._location, format)
            return
        folder, _, self._name = self._location.rpartition("/")
        is_folder = format in export.FORMATS and export.FORMATS[format].folder_writer
        if not self._name or not is_remote(folder) or is_folder:
            raise UsageError(f"{location}: name one object in the bucket, such as s3://bucket/results.jsonl")
        with tempfile.TemporaryDirectory() as scratch:
            self._format = export.check_output(Path(scratch, self._name), format)
        self._bucket = Objects(folder, role="the output")
        probe = f".{uuid.uuid4().hex}.tmp"
        try:
            self._bucket.put(probe, b"")
            self._bucket.delete(probe)
        except StoreError as error:
            raise UsageError(str(error)) from error

    def suit(self, spotter: ImageReader, sources: Sequence[Input]) -> None:
        """Refuse a format that cannot hold these inputs' records."""
        for source in sources:
            if self._format not in (export.VIDEO_FORMATS if source.is_video else export.IMAGE_FORMATS):
                raise UsageError(
                    f"{self._location}: {self._format} cannot hold the text of {source.name}; use jsonl"
                )
        self._format = export.format_for(self._format, reads_text=spotter.reads_text)

    def write(self, records: Iterable[Record]) -> None:
        if self._bucket is None:
            export.save(records, self._location, self._format)
            return
        with tempfile.TemporaryFile() as draft:
            export.write(records, draft, self._format)
            draft.seek(0)
            self._bucket.upload(self._name, draft)
