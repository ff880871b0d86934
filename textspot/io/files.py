"""Files on disk, in zips and in buckets, behind one small interface. They pickle as their address."""

import io
import lzma
import os
import posixpath
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO, Protocol

from textspot.errors import InputError
from textspot.io import s3

Location = str | os.PathLike[str]

# For what must be held in memory to be used: a zip's member, or an image in a bucket.
MAX_HELD_BYTES = 2**30
PIECE_BYTES = 2**24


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
        try:
            status = Path(self.location).stat()
        except OSError as error:
            raise _unreadable(self.location, error) from error
        # Unpacking, `mv` and `cp -p` all give one file's size and mtime to another.
        return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        path = Path(self.location)
        try:
            if not stat.S_ISREG(mode := path.stat().st_mode) and not stat.S_ISDIR(mode):
                raise InputError(self.location, "it is a pipe or a device, not a file")
            with path.open("rb") as stream:
                yield stream
        except OSError as error:
            raise _unreadable(self.location, error) from error


@dataclass(frozen=True, slots=True)
class RemoteFile:
    """An object in a bucket. A listing fills in `listed_fingerprint`, which saves a request."""

    location: str
    listed_fingerprint: str = field(default="", compare=False)

    def fingerprint(self) -> str:
        bucket, key = s3.bucket_and_key(self.location)
        try:
            return self.listed_fingerprint or _remote_fingerprint(bucket.head(key))
        except OSError as error:
            raise _unreadable(self.location, error) from error

    def read(self, start: int = 0, length: int | None = None) -> bytes:
        bucket, key = s3.bucket_and_key(self.location)
        try:
            return bucket.get(key, start, length)
        except OSError as error:
            raise _unreadable(self.location, error) from error


@dataclass(frozen=True, slots=True)
class ZipMember:
    archive: File
    member: str

    @property
    def location(self) -> str:
        return f"{self.archive.location}/{self.member}"

    def fingerprint(self) -> str:
        return f"{self._find()[1].file_size}:{self.archive.fingerprint()}"

    def read(self) -> bytes:
        # `ZipFile.read` would hold it twice.
        with self.open() as stream, io.BytesIO() as content:
            shutil.copyfileobj(stream, content)
            return content.getvalue()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        check_holdable(self)
        archive, entry = self._find()
        try:
            with archive.open(entry) as stream:
                yield stream
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
            raise _unreadable(self.location, error) from error

    def _find(self) -> tuple[zipfile.ZipFile, zipfile.ZipInfo]:
        archive, members = _zip(self.archive, self.archive.fingerprint(), os.getpid())
        if self.member not in members:
            raise InputError(self.location, "no such file")
        return archive, members[self.member]


def size_of(file: File) -> int:
    return int(file.fingerprint().partition(":")[0])


def check_holdable(file: File) -> None:
    """Refuse, from its size alone, a file that is too large and cannot be read in place."""
    if isinstance(file, ZipMember | RemoteFile) and (size := size_of(file)) > MAX_HELD_BYTES:
        advice = "unpack it" if isinstance(file, ZipMember) else "download it"
        raise InputError(
            file.location,
            f"it has {size:,} bytes, more than the limit of {MAX_HELD_BYTES >> 30} GiB; {advice} first",
        )


def head(file: File, length: int) -> bytes:
    """The first bytes, without the rest."""
    if isinstance(file, LocalFile | ZipMember):
        with file.open() as stream:
            return stream.read(length)
    return (
        file.read(0, length)
        if isinstance(file, RemoteFile) and size_of(file) > length
        else file.read()[:length]
    )


def pieces(file: File) -> Iterator[bytes]:
    """The bytes, a bounded number at a time. A video may be larger than memory."""
    if isinstance(file, LocalFile | ZipMember):
        with file.open() as stream:
            yield from iter(lambda: stream.read(2**20), b"")
    elif isinstance(file, RemoteFile) and (size := size_of(file)) > PIECE_BYTES:
        yield from (file.read(start, PIECE_BYTES) for start in range(0, size, PIECE_BYTES))
    else:
        yield file.read()


def is_remote(location: Location) -> bool:
    return os.fspath(location).startswith("s3://")


def at(location: Location) -> File:
    """The file at a path or an `s3://` URL. It need not exist yet."""
    if is_remote(location):
        return RemoteFile(os.fspath(location))
    return LocalFile(os.path.normpath(Path(location).absolute()))


def locate(location: str) -> File:
    """The file that has this `location`, which may lie in a zip."""
    archive = re.match(r"(.*?\.zip)/(.+)", location, re.IGNORECASE | re.DOTALL)
    return (
        ZipMember(at(archive[1]), archive[2]) if archive and not Path(archive[1]).is_dir() else at(location)
    )


def beside(file: File, path: str) -> File:
    """The file that `path` names, starting from the folder that holds `file`."""
    if is_remote(path) or Path(path).is_absolute():
        return at(path)
    if isinstance(file, ZipMember):
        return ZipMember(file.archive, posixpath.normpath(posixpath.join(file.member, "..", path)))
    if isinstance(file, RemoteFile):
        return RemoteFile("s3://" + posixpath.normpath(f"{file.location.removeprefix('s3://')}/../{path}"))
    return at(Path(file.location).parent / path)


def walk(location: Location, on_hidden: Callable[[str], object] = str) -> Iterator[tuple[str, File]]:
    """Each file in a folder, a zip or an `s3://` prefix, with its path there, in code-point order.

    Hidden files and folders are left out, and their locations given to `on_hidden`. Any other file gives
    itself, under the name "".
    """
    root = at(location)
    if root.location.lower().endswith(".zip") and not Path(root.location).is_dir():
        root = RemoteFile(root.location, root.fingerprint()) if isinstance(root, RemoteFile) else root
        for name in _zip(root, root.fingerprint(), os.getpid())[1]:
            if _is_visible_file(name):
                yield name, ZipMember(root, name)
            else:
                on_hidden(f"{root.location}/{name}")
    elif isinstance(root, RemoteFile):
        yield from _walk_bucket(root, on_hidden)
    elif Path(root.location).is_dir():
        yield from _walk_folder(root.location, "", frozenset(), on_hidden)
    else:
        root.fingerprint()
        yield "", root


def read_text(file: File) -> str:
    try:
        return file.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(file.location, f"line {line} is not UTF-8; save the file as UTF-8") from error


@lru_cache(maxsize=4)
def _zip(archive: File, fingerprint: str, process: int) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """Kept open, since reading the index again for each member takes quadratic time."""
    try:
        opened = zipfile.ZipFile(
            archive.location if isinstance(archive, LocalFile) else io.BytesIO(archive.read())
        )
    except (OSError, zipfile.BadZipFile) as error:
        raise _unreadable(archive.location, error) from error
    return opened, _members(opened)


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Each file under a plain relative path of its own, sorted. A second `a.png` follows as `a (2).png`."""
    plain = [
        (posixpath.normpath("/" + entry.filename.replace("\\", "/")).lstrip("/"), entry)
        for entry in archive.infolist()
        if not entry.filename.endswith(("/", "\\"))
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
    bucket, key = s3.bucket_and_key(root.location)
    is_empty, denial = True, None
    try:
        for entry in bucket.entries(key):
            is_empty = False
            name = "/".join(filter(None, entry.key.removeprefix(key).split("/")))
            if _is_visible_file(name):
                yield name, RemoteFile(f"s3://{bucket.name}/{entry.key}", _remote_fingerprint(entry))
            elif name:
                on_hidden(f"s3://{bucket.name}/{entry.key}")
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


def _unreadable(location: str, error: Exception) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(location, "no such file or folder")
    return InputError(location, (getattr(error, "strerror", None) or str(error)).partition("\n")[0])
