"""Files on disk, in zips and in buckets, behind one small interface. They pickle as their address."""

import io
import os
import posixpath
import zipfile
import zlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from textspot.errors import InputError
from textspot.io import s3

Location = str | os.PathLike[str]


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
        return f"{status.st_size}:{status.st_mtime_ns}"

    def read(self) -> bytes:
        try:
            return Path(self.location).read_bytes()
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
        archive, entry = self._find()
        try:
            return archive.read(entry)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise _unreadable(self.location, error) from error

    def _find(self) -> tuple[zipfile.ZipFile, zipfile.ZipInfo]:
        archive = _zip(self.archive, self.archive.fingerprint(), os.getpid())
        try:
            return archive, archive.getinfo(self.member)
        except KeyError as error:
            raise InputError(self.location, "no such file") from error


def size_of(file: File) -> int:
    return int(file.fingerprint().partition(":")[0])


def is_remote(location: Location) -> bool:
    return os.fspath(location).startswith("s3://")


def at(location: Location) -> File:
    """The file at a path or an `s3://` URL. It need not exist yet."""
    if is_remote(location):
        return RemoteFile(os.fspath(location))
    return LocalFile(os.path.normpath(Path(location).absolute()))


def beside(file: File, path: str) -> File:
    """The file that `path` names, starting from the folder that holds `file`."""
    if is_remote(path) or Path(path).is_absolute():
        return at(path)
    if isinstance(file, ZipMember):
        return ZipMember(file.archive, posixpath.normpath(posixpath.join(file.member, "..", path)))
    if isinstance(file, RemoteFile):
        return RemoteFile("s3://" + posixpath.normpath(f"{file.location.removeprefix('s3://')}/../{path}"))
    return at(Path(file.location).parent / path)


def walk(location: Location) -> Iterator[tuple[str, File]]:
    """Each file in a folder, a zip or an `s3://` prefix, with its path there, in code-point order.

    Hidden files are left out. Any other file gives itself, under the name "".
    """
    root = at(location)
    if root.location.lower().endswith(".zip") and not Path(root.location).is_dir():
        root = RemoteFile(root.location, root.fingerprint()) if isinstance(root, RemoteFile) else root
        members = sorted(_zip(root, root.fingerprint(), os.getpid()).namelist())
        yield from ((name, ZipMember(root, name)) for name in members if _is_visible_file(name))
    elif isinstance(root, RemoteFile):
        yield from _walk_bucket(root)
    elif Path(root.location).is_dir():
        yield from _walk_folder(root.location, "", frozenset())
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
def _zip(archive: File, fingerprint: str, process: int) -> zipfile.ZipFile:
    """Kept open, since reading the index again for each member takes quadratic time."""
    try:
        return zipfile.ZipFile(
            archive.location if isinstance(archive, LocalFile) else io.BytesIO(archive.read())
        )
    except (OSError, zipfile.BadZipFile) as error:
        raise _unreadable(archive.location, error) from error


def _walk_folder(folder: str, prefix: str, above: frozenset[str]) -> Iterator[tuple[str, File]]:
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
            yield from _walk_folder(path, prefix + name, above | {real})


def _walk_bucket(root: RemoteFile) -> Iterator[tuple[str, File]]:
    bucket, key = s3.bucket_and_key(root.location)
    is_empty, denial = True, None
    try:
        for entry in bucket.entries(key):
            is_empty = False
            name = "/".join(filter(None, entry.key.removeprefix(key).split("/")))
            if _is_visible_file(name):
                yield name, RemoteFile(f"s3://{bucket.name}/{entry.key}", _remote_fingerprint(entry))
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
