"""`--out`: a file or a Parquet data set, here or in a bucket, which appears whole or not at all."""

import os
import re
import shutil
import socket
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from textspot import export
from textspot.errors import TextspotError, UsageError
from textspot.export.parts import JOINERS, part_format, records_in
from textspot.io.atomic import replacing
from textspot.io.files import Location, is_remote
from textspot.io.outputs import make_folder
from textspot.storage.objects import Objects, StoreError
from textspot.storage.store import GROUP_NAME
from textspot.threads import map_in_order

_PART = re.compile(r"part-\d{6}\.parquet")
# It is no Parquet, so while it is there readers refuse the data set.
_INCOMPLETE = "incomplete.parquet"
_DRAFTS = "_draft-"
_REQUESTS_AT_ONCE = 16


@dataclass(frozen=True)
class Draft:
    """How workers write their parts: in which format, and into which folder, if not back to the driver."""

    format: str
    rows: export.Rows
    folder: str | None = None

    def add(self, number: int, content: bytes) -> bytes | None:
        """Gives the content if the driver must have it."""
        if self.folder is None:
            return content
        if is_remote(self.folder):
            # Without its extension, since Dask looks into every folder.
            Objects(self.folder, role="the output").put(str(number), content)
        elif Path(self.folder).is_dir():
            with replacing(Path(self.folder, _part_name(number))) as stream:
                stream.write(content)
        else:
            raise TextspotError(
                f"{Path(self.folder).parent}: {socket.gethostname()} does not see the folder of --out; "
                "use s3://, or a path that is the same on every machine"
            )
        return None


class Destination(ABC):
    """Checked when it is made, so that a wrong output costs no work."""

    def __init__(self, location: str, format: str) -> None:
        self.location = location
        self.format = format
        self.rows: export.Rows = "word"

    def suit(self, examples: Mapping[bool, str], *, reads_text: bool) -> None:
        """Refuse a format that cannot hold these inputs, which are named by whether they are videos."""
        for is_video, name in examples.items():
            if self.format not in (export.VIDEO_FORMATS if is_video else export.IMAGE_FORMATS):
                raise UsageError(f"{self.location}: {self.format} cannot hold the text of {name}; use jsonl")
        self.format = export.format_for(self.format, reads_text=reads_text)

    def drafting(self, run: str, living: Collection[str]) -> AbstractContextManager[Draft]:
        """A draft for the run of this name. Those of runs that are not `living` are cleared away."""
        return nullcontext(Draft(part_format(self.format), self.rows))

    @abstractmethod
    def publish(self, draft: Draft, parts: Sequence[bytes]) -> None:
        """`parts` are empty where the workers wrote them into the draft."""


def destination_at(location: Location, format: str | None = None, rows: export.Rows = "word") -> Destination:
    destination = _of_its_kind(location, format)
    export.check_rows(rows, destination.format)
    destination.rows = rows
    return destination


def _of_its_kind(location: Location, format: str | None) -> Destination:
    location = "/dev/stdout" if os.fspath(location) == "-" else os.fspath(location)
    is_parquet = format == "parquet" or (not format and location.lower().rstrip("/").endswith(".parquet"))
    if is_remote(location):
        return _BucketTable(location) if is_parquet and location.endswith("/") else _Object(location, format)
    if is_parquet and "://" not in location and (location.endswith("/") or os.path.isdir(location)):  # noqa: PTH112
        return _FolderTable(location)
    return _File(location, export.check_output(location, format))


class _File(Destination):
    def publish(self, draft: Draft, parts: Sequence[bytes]) -> None:
        if self.format in JOINERS:
            with replacing(self.location) as stream:
                JOINERS[self.format](parts, stream)
        else:
            export.save(records_in(parts), self.location, self.format)


class _Object(Destination):
    def __init__(self, location: str, format: str | None) -> None:
        folder, _, self._name = location.rpartition("/")
        is_folder = format in export.FORMATS and export.FORMATS[format].folder_writer
        if not self._name or not is_remote(folder) or is_folder:
            raise UsageError(f"{location}: name one object in the bucket, such as s3://bucket/results.jsonl")
        with tempfile.TemporaryDirectory() as scratch:
            super().__init__(location, export.check_output(Path(scratch, self._name), format))
        self._bucket = _writable(folder)

    def publish(self, draft: Draft, parts: Sequence[bytes]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            _File(str(path := Path(scratch, "out")), self.format).publish(draft, parts)
            with path.open("rb") as content:
                self._bucket.upload(self._name, content)


class _FolderTable(Destination):
    """The workers fill a hidden folder beside it, which then takes its name."""

    def __init__(self, location: str) -> None:
        super().__init__(location, "parquet")
        self._folder = Path(location).resolve()
        make_folder(self._folder.parent)
        if os.path.ismount(self._folder) or self._folder == Path.cwd() or self._folder.is_file():
            raise UsageError(f"{location}: it cannot be replaced by a folder; name a new one")
        self._check_ours()

    @contextmanager
    def drafting(self, run: str, living: Collection[str]) -> Iterator[Draft]:
        start = f".{self._folder.name}{_DRAFTS}"
        for path in self._folder.parent.iterdir():
            owner = GROUP_NAME.match(path.name.removeprefix(start)) if path.name.startswith(start) else None
            if owner and owner[0] not in living:
                shutil.rmtree(path, ignore_errors=True)
        folder = self._folder.with_name(start + run)
        folder.mkdir()
        try:
            if self._folder.exists():
                shutil.copymode(self._folder, folder)
            yield Draft(self.format, self.rows, str(folder))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def publish(self, draft: Draft, parts: Sequence[bytes]) -> None:
        folder, former = Path(str(draft.folder)), Path(f"{draft.folder}-former")
        names = set(map(_part_name, range(len(parts))))
        if not all((folder / name).is_file() for name in names):
            raise TextspotError(f"{self.location}: some parts are gone; is another run writing there?")
        for left_by_a_kill in folder.glob(".*"):
            left_by_a_kill.unlink(missing_ok=True)
        self._check_ours()
        with suppress(FileNotFoundError):
            self._folder.rename(former)
        folder.rename(self._folder)
        shutil.rmtree(former, ignore_errors=True)

    def _check_ours(self) -> None:
        _check_replaceable(self.location, [path.name for path in self._folder.glob("*")])


class _BucketTable(Destination):
    """A bucket cannot rename a folder, so the data set is made unreadable while its parts are copied in."""

    def __init__(self, location: str) -> None:
        super().__init__(location, "parquet")
        self._bucket = _writable(location)
        self._parts()

    @contextmanager
    def drafting(self, run: str, living: Collection[str]) -> Iterator[Draft]:
        for folder in self._bucket.folders():
            if folder.startswith(_DRAFTS) and folder.removeprefix(_DRAFTS) not in living:
                self._bucket.delete_all(folder)
        yield Draft(self.format, self.rows, f"{self._bucket.location}/{_DRAFTS}{run}")

    def publish(self, draft: Draft, parts: Sequence[bytes]) -> None:
        folder, former = str(draft.folder).rpartition("/")[2], self._parts()
        names = {f"{folder}/{number}": _part_name(number) for number in range(len(parts))}
        self._bucket.put(_INCOMPLETE, b"textspot has not finished writing this data set\n")
        list(map_in_order(lambda name: self._bucket.copy(name, names[name]), names, _REQUESTS_AT_ONCE))
        list(map_in_order(self._bucket.delete, [*former - set(names.values()), *names], _REQUESTS_AT_ONCE))
        self._bucket.delete(_INCOMPLETE)

    def _parts(self) -> set[str]:
        paths = (entry.path for entry in self._bucket.entries())
        names = {path for path in paths if not path.startswith(_DRAFTS)} - {_INCOMPLETE}
        _check_replaceable(self.location, names)
        return names


def _part_name(number: int) -> str:
    return f"part-{number:06}.parquet"


def _check_replaceable(location: str, names: Collection[str]) -> None:
    if others := [name for name in names if not _PART.fullmatch(name) and name != ".DS_Store"]:
        raise UsageError(f"{location}: it would be replaced, and holds {min(others)}; name a new folder")


def _writable(folder: str) -> Objects:
    bucket, probe = Objects(folder, role="the output"), f".{uuid.uuid4().hex}.tmp"
    try:
        bucket.put(probe, b"")
        bucket.delete(probe)
    except StoreError as error:
        raise UsageError(str(error)) from error
    return bucket
