"""Files that hold others: zips, tars, Parquet tables and LMDB databases. A fault is an `Unusable`."""

import bz2
import gzip
import io
import lzma
import os
import posixpath
import tarfile
import tempfile
import threading
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import IO, Any, NamedTuple

from textspot.errors import Unusable

# For what is unpacked into a temporary file: a compressed tar, or one of a table's row groups.
MAX_UNPACKED_BYTES = 2**32
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
# A tar's long names come in records of their own, which `tarfile` reads whole.
_LONGEST_HEADER = 2**20
_FAULTS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)


class Entry(NamedTuple):
    """`place` is whatever finds the member again in its kind of archive."""

    size: int
    place: Any


class Archive(ABC):
    """Threads may share one. `members` is in the order in which they are read."""

    members: dict[str, Entry]

    @abstractmethod
    def __init__(self, stream: IO[bytes]) -> None: ...

    @abstractmethod
    def open(self, entry: Entry) -> IO[bytes]: ...


class _Zip(Archive):
    def __init__(self, stream: IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(stream)
        entries = (each for each in self._zip.infolist() if not each.filename.endswith(("/", "\\")))
        self.members = _named((each.filename, Entry(each.file_size, each)) for each in entries)

    def open(self, entry: Entry) -> IO[bytes]:
        return self._zip.open(entry.place)


class _Spool:
    """Members at known offsets of one file."""

    def __init__(self, stream: IO[bytes] | None = None) -> None:
        self.stream, self._lock = stream or tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115

    def add(self, pieces: Iterable[bytes]) -> Entry:
        start = self.stream.tell()
        self.stream.writelines(pieces)
        return Entry(self.stream.tell() - start, start)

    def open(self, entry: Entry) -> IO[bytes]:
        with self._lock:
            self.stream.seek(entry.place)
            return io.BytesIO(self.stream.read(entry.size))


class _Header(tarfile.TarInfo):
    @classmethod
    def _frombuf(cls, *arguments: Any, **options: Any) -> Any:
        return _checked(super()._frombuf(*arguments, **options))  # type: ignore[misc]

    @classmethod
    def frombuf(cls, *arguments: Any, **options: Any) -> Any:
        return _checked(super().frombuf(*arguments, **options))


def _checked(header: tarfile.TarInfo) -> tarfile.TarInfo:
    if not header.isreg() and header.size > _LONGEST_HEADER:
        raise Unusable("the tar is damaged")
    return header


class _Tar(Archive):
    """A compressed one can only be read from its start, so it is unpacked once."""

    def __init__(self, stream: IO[bytes]) -> None:
        decompress = _DECOMPRESSORS.get(stream.read(2))
        stream.seek(257)
        decompress = None if stream.read(5) == b"ustar" else decompress
        stream.seek(0)
        self._spool, plain = (
            _Spool(None if decompress else stream),
            decompress(stream) if decompress else stream,
        )
        entries: list[tuple[str, Entry]] = []
        by_name: dict[str, Entry] = {}
        with tarfile.open(fileobj=plain, mode="r:", tarinfo=_Header) as tar:
            for header in tar:
                if decompress:
                    _check_unpacked("it", header.offset_data + header.size, "unpack it first")
                if header.islnk() and header.linkname in by_name:
                    entries.append((header.name, by_name[header.linkname]))
                elif header.isreg():
                    entry = Entry(header.size, header.offset_data)
                    by_name[header.name] = (
                        self._spool.add(_pieces(plain, header.size)) if decompress else entry
                    )
                    entries.append((header.name, by_name[header.name]))
            # `tarfile` takes a damaged or missing header for the end.
            plain.seek(tar.offset)
            if plain.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError
        self.members = _named(entries)

    def open(self, entry: Entry) -> IO[bytes]:
        return self._spool.open(entry)


class _Table(Archive):
    """Each cell of a column of bytes is a member, named `row.column`, with rows from 0 as in pandas."""

    def __init__(self, stream: IO[bytes]) -> None:
        from pyarrow import parquet

        self._lock, self._spooled = threading.Lock(), lru_cache(maxsize=2)(self._spool)
        self._table = parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        # The Hugging Face hub keeps an image as its bytes beside its path.
        self._columns = {
            number: column.path
            for number, column in enumerate(self._table.schema)
            if column.physical_type == "BYTE_ARRAY"
            and column.logical_type.type == "NONE"
            and not column.max_repetition_level
        }
        self.members, first = {}, 0
        for number in range(self._table.num_row_groups):
            group = self._table.metadata.row_group(number)
            sizes = {
                path: group.column(index).total_uncompressed_size for index, path in self._columns.items()
            }
            _check_unpacked("a row group", sum(sizes.values()), "save it with a smaller row_group_size")
            self.members |= {
                f"{first + row}.{path.removesuffix('.bytes')}": Entry(
                    size // group.num_rows, (number, row, path)
                )
                for row in range(group.num_rows)
                for path, size in sizes.items()
            }
            first += group.num_rows

    def open(self, entry: Entry) -> IO[bytes]:
        group, row, path = entry.place
        with self._lock:
            spool, cells = self._spooled(group)
        return spool.open(cells[row, path])

    def _spool(self, group: int) -> tuple[_Spool, dict[tuple[int, str], Entry]]:
        spool, cells = _Spool(), {}
        for path in self._columns.values():
            batches = self._table.iter_batches(8, [group], [path], use_threads=False)
            for row, cell in enumerate(cell for batch in batches for cell in batch.column(0).to_pylist()):
                while isinstance(cell, dict):
                    (cell,) = cell.values()
                cells[row, path] = spool.add([cell or b""])
                _check_unpacked("a row group", spool.stream.tell(), "save it with a smaller row_group_size")
        return spool, cells


class _Database(Archive):
    """Each value is a member, named by its key."""

    def __init__(self, stream: IO[bytes]) -> None:
        import lmdb

        if not isinstance(path := getattr(stream, "name", None), str):
            raise Unusable("an LMDB must be a local file")
        try:
            self._environment = _environment(path, os.fstat(stream.fileno()).st_mtime_ns)
            pages, size = self._environment.info()["last_pgno"] + 1, self._environment.stat()["psize"]
            # It is mapped into memory, so reading past its end would kill the process.
            if pages * size > stream.seek(0, os.SEEK_END):
                raise EOFError
            with self._environment.begin(buffers=True) as reading:
                self.members = {
                    bytes(key).decode(): Entry(len(value), bytes(key)) for key, value in reading.cursor()
                }
        except lmdb.Error as error:
            raise EOFError from error

    def open(self, entry: Entry) -> IO[bytes]:
        with self._environment.begin() as reading:
            return io.BytesIO(reading.get(entry.place))


@cache
def _environment(path: str, version: int) -> Any:
    """LMDB lets a process open a file only once."""
    import lmdb

    return lmdb.open(path, subdir=False, readonly=True, lock=False, readahead=False)


_KINDS: dict[str, type[Archive]] = {
    ".zip": _Zip,
    **dict.fromkeys([".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"], _Tar),
    ".parquet": _Table,
    "data.mdb": _Database,
}
SUFFIXES = tuple(_KINDS)


def opened(name: str, stream: IO[bytes]) -> Archive:
    with faults(name):
        return next(kind for suffix, kind in _KINDS.items() if name.lower().endswith(suffix))(stream)


@contextmanager
def faults(name: str) -> Iterator[None]:
    try:
        yield
    except (*_FAULTS, ValueError) as error:  # Arrow's own faults are of these kinds too.
        cause = getattr(error, "strerror", None) or (name.lower().endswith(".zip") and str(error))
        raise Unusable(cause or "the archive is damaged or cut short") from error


def _check_unpacked(what: str, size: int, advice: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise Unusable(f"{what} holds more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB; {advice}")


def _pieces(stream: IO[bytes], size: int) -> Iterator[bytes]:
    return (stream.read(min(2**20, size - start)) for start in range(0, size, 2**20))


def _named(entries: Iterable[tuple[str, Entry]]) -> dict[str, Entry]:
    """Each file under a plain relative path of its own, sorted. A second `a.png` follows as `a (2).png`."""
    plain = [
        (posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/"), entry) for name, entry in entries
    ]
    taken, members = {name for name, _ in plain}, {}
    copies: dict[str, int] = {}
    for name, entry in sorted(plain, key=lambda member: member[0]):
        stem, suffix = posixpath.splitext(name)
        own = name
        while own in members or (own != name and own in taken):
            copies[name] = copies.get(name, 1) + 1
            own = f"{stem} ({copies[name]}){suffix}"
        members[own] = entry
    return members
