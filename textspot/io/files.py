"""One small interface to files on disk, in archives, in buckets and online. They pickle as their address."""

import io
import os
import posixpath
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, Protocol

from textspot.errors import InputError, Unusable
from textspot.io import archives, buckets, s3, web

Location = str | os.PathLike[str]

# For what must be held in memory to be used: an archive's member, or an image in a bucket.
MAX_HELD_BYTES = 2**30
PIECE_BYTES = 2**24
# An image on the web is held in memory, and an archive or a video in a temporary file.
MAX_DOWNLOADED_IMAGE, MAX_DOWNLOAD = 2**28, 2**32
_RANGE_BYTES = 2**22
_IN_ARCHIVE = rf"(?is)(.*?(?:{'|'.join(map(re.escape, archives.SUFFIXES))}))/(.+)"


class File(Hashable, Protocol):
    @property
    def location(self) -> str:
        """The absolute path or URL."""

    def fingerprint(self) -> str:
        """`size:version`. It changes whenever the bytes do, and is known without reading them."""

    def read(self) -> bytes:
        """The bytes, or an `InputError`."""


@dataclass(frozen=True, slots=True)
class LocalFile:
    location: str

    def fingerprint(self) -> str:
        with _blaming(self.location):
            status = Path(self.location).stat()
        # Unpacking, `mv` and `cp -p` all give one file's size and mtime to another.
        return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        path = Path(self.location)
        with _blaming(self.location):
            if not stat.S_ISREG(mode := path.stat().st_mode) and not stat.S_ISDIR(mode):
                raise InputError(self.location, "it is a pipe or a device, not a file")
            with path.open("rb") as stream:
                yield stream


@dataclass(frozen=True, slots=True)
class RemoteFile:
    """An object in a bucket. A listing fills in `listed_fingerprint`, which saves a request."""

    location: str
    listed_fingerprint: str = field(default="", compare=False)

    def fingerprint(self) -> str:
        bucket, key = buckets.bucket_and_key(self.location)
        with _blaming(self.location):
            return self.listed_fingerprint or _remote_fingerprint(bucket.head(key))

    def read(self, start: int = 0, length: int | None = None) -> bytes:
        bucket, key = buckets.bucket_and_key(self.location)
        with _blaming(self.location):
            return bucket.get(key, start, length)


@dataclass(frozen=True, slots=True)
class WebFile:
    """`known_fingerprint` saves a request for each member of an archive."""

    location: str
    known_fingerprint: str = field(default="", compare=False)

    def fingerprint(self) -> str:
        with _blaming(self.location):
            return self.known_fingerprint or web.fingerprint(self.location, MAX_DOWNLOAD)

    def read(self) -> bytes:
        with io.BytesIO() as content:
            content.writelines(self.pieces(MAX_DOWNLOADED_IMAGE))
            return content.getvalue()

    def pieces(self, limit: int) -> Iterator[bytes]:
        with _blaming(self.location):
            yield from web.pieces(self.location, limit)


@dataclass(frozen=True, slots=True)
class Member:
    """A file in an archive."""

    archive: File
    member: str

    @property
    def location(self) -> str:
        return self.archive.location + ("#" if isinstance(self.archive, WebFile) else "/") + self.member

    def fingerprint(self) -> str:
        return f"{self._find()[1].size}:{self.archive.fingerprint()}"

    def read(self) -> bytes:
        # A zip's own `read` would hold it twice.
        with self.open() as stream, io.BytesIO() as content:
            shutil.copyfileobj(stream, content)
            return content.getvalue()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        check_holdable(self)
        archive, entry = self._find()
        with _blaming(self.location), archives.faults(self.archive.location), archive.open(entry) as stream:
            yield stream

    def _find(self) -> tuple[archives.Archive, archives.Entry]:
        archive = _archive(self.archive, self.archive.fingerprint(), os.getpid())
        if self.member not in archive.members:
            raise InputError(self.location, "no such file")
        return archive, archive.members[self.member]


class _Ranges(io.RawIOBase):
    """An object in a bucket, fetched in parts, so that a reader pays only for the bytes that it needs."""

    def __init__(self, file: RemoteFile) -> None:
        self.file, self.size, self.position = file, size_of(file), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        count = max(0, min(len(buffer), self.size - self.position))
        if count:
            buffer[:count] = self.file.read(self.position, count)
        self.position += count
        return count


def seekable(file: File) -> IO[bytes]:
    if isinstance(file, LocalFile):
        head(file, 0)  # a pipe would never open
        return Path(file.location).open("rb")
    if isinstance(file, RemoteFile):
        return io.BufferedReader(_Ranges(file), _RANGE_BYTES)
    if isinstance(file, WebFile):
        download = tempfile.TemporaryFile()  # noqa: SIM115
        download.writelines(pieces(file))
        download.seek(0)
        return download
    return io.BytesIO(file.read())


def size_of(file: File) -> int:
    return int(file.fingerprint().partition(":")[0])


def check_holdable(file: File) -> None:
    """Refuse, from its size alone, a file that is too large and cannot be read in place."""
    if isinstance(file, Member | RemoteFile) and (size := size_of(file)) > MAX_HELD_BYTES:
        advice = "unpack it" if isinstance(file, Member) else "download it"
        raise InputError(
            file.location,
            f"it has {size:,} bytes, more than the limit of {MAX_HELD_BYTES >> 30} GiB; {advice} first",
        )


def head(file: File, length: int) -> bytes:
    """The first bytes, without the rest."""
    if isinstance(file, LocalFile | Member):
        with file.open() as stream:
            return stream.read(length)
    return (
        file.read(0, length)
        if isinstance(file, RemoteFile) and size_of(file) > length
        else file.read()[:length]
    )


def pieces(file: File) -> Iterator[bytes]:
    """The bytes, a bounded number at a time. A video may be larger than memory."""
    if isinstance(file, LocalFile | Member):
        with file.open() as stream:
            yield from iter(lambda: stream.read(2**20), b"")
    elif isinstance(file, RemoteFile) and (size := size_of(file)) > PIECE_BYTES:
        yield from (file.read(start, PIECE_BYTES) for start in range(0, size, PIECE_BYTES))
    elif isinstance(file, WebFile):
        yield from file.pieces(MAX_DOWNLOAD)
    else:
        yield file.read()


def is_on_web(location: Location) -> bool:
    return os.fspath(location).startswith("https://")


def is_in_bucket(location: Location) -> bool:
    return os.fspath(location).startswith(buckets.SCHEMES)


def is_remote(location: Location) -> bool:
    return is_in_bucket(location) or is_on_web(location)


def name_in(location: str) -> str:
    """The part of a location that ends in the file's extension."""
    if not is_on_web(location):
        return location
    url, _, member = location.partition("#")
    path = url.partition("?")[0]
    return member if member and path.lower().endswith(archives.SUFFIXES) else path


def is_archive(location: str) -> bool:
    return name_in(location).lower().endswith(archives.SUFFIXES) and not Path(location).is_dir()


def at(location: Location) -> File:
    """The file at a path or a URL. It need not exist yet."""
    if is_remote(location):
        return (WebFile if is_on_web(location) else RemoteFile)(os.fspath(location))
    return LocalFile(os.path.normpath(Path(location).absolute()))


def locate(location: str) -> File:
    """The file that has this `location`, which may lie in an archive."""
    inside = re.match(r"(?s)([^#]*)#(.+)" if is_on_web(location) else _IN_ARCHIVE, location)
    return Member(at(inside[1]), inside[2]) if inside and is_archive(inside[1]) else at(location)


def beside(file: File, path: str) -> File:
    """The file that `path` names, starting from the folder that holds `file`. It is never on the web."""
    if is_in_bucket(path) or Path(path).is_absolute():
        return at(path)
    if isinstance(file, Member):
        return Member(file.archive, posixpath.normpath(posixpath.join(file.member, "..", path)))
    if isinstance(file, RemoteFile):
        scheme, _, rest = file.location.partition("://")
        return RemoteFile(f"{scheme}://{posixpath.normpath(f'{rest}/../{path}')}")
    return at(Path(file.location).parent / path)


def walk(location: Location, on_hidden: Callable[[str], object] = str) -> Iterator[tuple[str, File]]:
    """Each file in a folder, an archive or a bucket's prefix, with its path there, in code-point order.

    Hidden files and folders are left out, and their locations given to `on_hidden`. Any other file gives
    itself, under the name "".
    """
    root = at(location)
    if is_archive(root.location):
        yield from members(root, on_hidden)
    elif isinstance(root, RemoteFile):
        yield from _walk_bucket(root, on_hidden)
    elif isinstance(root, WebFile):
        yield "", root
    elif Path(root.location).is_dir():
        yield from _walk_folder(root.location, "", frozenset(), on_hidden)
    else:
        root.fingerprint()
        yield "", root


def members(archive: File, on_hidden: Callable[[str], object]) -> Iterator[tuple[str, File]]:
    if isinstance(archive, RemoteFile | WebFile):
        archive = type(archive)(archive.location, archive.fingerprint())
    for name in _archive(archive, archive.fingerprint(), os.getpid()).members:
        if _is_visible_file(name):
            yield name, Member(archive, name)
        else:
            on_hidden(f"{archive.location}/{name}")


def read_text(file: File) -> str:
    try:
        return file.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(file.location, f"line {line} is not UTF-8; save the file as UTF-8") from error


@lru_cache(maxsize=4)
def _archive(file: File, fingerprint: str, process: int) -> archives.Archive:
    """Kept open, since reading the index again for each member takes quadratic time."""
    with _blaming(file.location):
        return archives.opened(name_in(file.location), seekable(file))


def _walk_folder(
    folder: str, prefix: str, above: frozenset[str], on_hidden: Callable[[str], object]
) -> Iterator[tuple[str, File]]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a folder that is being walked
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name + "/" * entry.is_dir() for entry in entries)
    except OSError as error:
        raise _unreadable(folder, error) from error
    for name in names:
        path = f"{folder.rstrip('/')}/{name}"
        if _is_visible_file(name):
            yield prefix + name, LocalFile(path)
        elif _is_visible_file(name[:-1]):
            yield from _walk_folder(path, prefix + name, above | {real}, on_hidden)
        else:
            on_hidden(path)


def _walk_bucket(root: RemoteFile, on_hidden: Callable[[str], object]) -> Iterator[tuple[str, File]]:
    bucket, key = buckets.bucket_and_key(root.location)
    top = root.location.removesuffix(key) if key else root.location.removesuffix("/") + "/"
    is_empty, denial = True, None
    try:
        for entry in bucket.entries(key):
            is_empty = False
            name = "/".join(filter(None, entry.key.removeprefix(key).split("/")))
            if _is_visible_file(name):
                yield name, RemoteFile(top + entry.key, _remote_fingerprint(entry))
            elif name:
                on_hidden(top + entry.key)
    except OSError as error:
        # Reading one object needs no permission to list.
        if not isinstance(error, PermissionError) or not is_empty or not key:
            raise _unreadable(root.location, error) from error
        denial = error
    if is_empty and key:
        try:
            fingerprint = root.fingerprint()
        except InputError as error:
            if denial and not error.is_outage:
                raise _unreadable(root.location, denial) from denial
            raise
        yield "", RemoteFile(root.location, fingerprint)


def _is_visible_file(path: str) -> bool:
    return all(part and not part.startswith((".", "__MACOSX")) for part in path.split("/"))


def _remote_fingerprint(entry: s3.Entry) -> str:
    return f"{entry.size}:{entry.version}"


@contextmanager
def _blaming(location: str) -> Iterator[None]:
    try:
        yield
    except (OSError, Unusable) as error:
        raise _unreadable(location, error) from error


def _unreadable(location: str, error: Exception) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(location, "no such file or folder")
    return InputError(location, (getattr(error, "strerror", None) or str(error)).partition("\n")[0])
