"""Named bytes in a folder or a bucket. Each write is atomic, and each fault names the store."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError
from obstore.store import LocalStore

from textspot.errors import TextspotError, UsageError
from textspot.io import buckets


class StoreError(TextspotError):
    """The store cannot be read or written. `transient` says whether waiting may help."""

    def __init__(self, message: str, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient


class Entry(NamedTuple):
    path: str
    size: int
    modified: datetime


class Objects:
    """It pickles as its location alone, so credentials stay in each process's own environment."""

    def __init__(self, location: str | os.PathLike[str], role: str = "the store") -> None:
        self._role = role
        location = os.fspath(location)
        self.is_local = "://" not in location
        if not self.is_local and not location.startswith(buckets.SCHEMES):
            raise UsageError(f"{location}: a store is a folder or an s3://, gs:// or az:// URL")
        self.location = str(Path(location).expanduser().resolve()) if self.is_local else location.rstrip("/")
        self._root = "" if self.is_local else buckets.bucket_and_key(self.location + "/")[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.location,)

    @cached_property
    def _backend(self) -> "_Folder | buckets.Bucket":
        return _Folder(self.location) if self.is_local else buckets.bucket_and_key(self.location)[0]

    def get(self, path: str) -> memoryview | None:
        with self._faults(), suppress(FileNotFoundError):
            return memoryview(self._backend.get(self._root + path))
        return None

    def exists(self, path: str) -> bool:
        """Unlike the other methods, it makes no folder."""
        return Path(self.location, path).exists() if self.is_local else self.get(path) is not None

    def put(self, path: str, content: bytes | memoryview) -> None:
        with self._faults():
            self._backend.put(self._root + path, content)

    def upload(self, path: str, content: IO[bytes]) -> None:
        """For what is too large to hold. It is sent in parts, and appears when the last has arrived."""
        with self._faults():
            self._backend.upload(self._root + path, content)

    def copy(self, source: str, path: str) -> None:
        with self._faults():
            self._backend.copy(self._root + source, self._root + path)

    def make_durable(self, prefix: str) -> None:
        """Have what was written under a prefix outlast a power cut, as a bucket's objects do."""
        top = Path(self.location, prefix)
        with self._faults():
            for path in (*top.rglob("*"), top, top.parent) if self.is_local else ():
                descriptor = os.open(path, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def entries(self, prefix: str = "") -> Iterator[Entry]:
        with self._faults():
            for key, size, modified, *_ in self._backend.entries(self._root + prefix):
                yield Entry(key.removeprefix(self._root), size, modified)

    def folders(self, prefix: str = "") -> list[str]:
        with self._faults():
            return sorted(key.removeprefix(self._root) for key in self._backend.folders(self._root + prefix))

    def delete(self, path: str) -> None:
        with self._faults(), suppress(FileNotFoundError):
            self._backend.delete(self._root + path)

    def delete_all(self, prefix: str) -> None:
        if self.is_local:
            # This also takes what obstore does not list: empty folders, and drafts left by a kill.
            shutil.rmtree(Path(self.location, prefix), ignore_errors=True)
        else:
            for entry in list(self.entries(prefix)):
                self.delete(entry.path)

    def remove_empty_folder(self, prefix: str) -> None:
        if self.is_local:
            with suppress(OSError):
                Path(self.location, prefix).rmdir()

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (PermissionDeniedError, PermissionError) as error:
            raise StoreError(
                f"{self.location}: access to {self._role} is denied ({_cause(error)})"
            ) from error
        except (BaseError, OSError) as error:
            raise StoreError(
                f"{self.location}: cannot use {self._role} ({_cause(error)})",
                isinstance(error, ConnectionError),
            ) from error


class _Folder:
    """A folder, with the methods of a bucket."""

    def __init__(self, location: str) -> None:
        self._store = LocalStore(location, mkdir=True)

    def get(self, key: str) -> Any:
        return obstore.get(self._store, key).bytes()

    def put(self, key: str, content: bytes | memoryview) -> None:
        obstore.put(self._store, key, content, use_multipart=False)

    def upload(self, key: str, content: IO[bytes]) -> None:
        obstore.put(self._store, key, content)

    def copy(self, source: str, key: str) -> None:
        obstore.copy(self._store, source, key)

    def delete(self, key: str) -> None:
        obstore.delete(self._store, key)

    def entries(self, folder: str) -> Iterator[Entry]:
        for page in obstore.list(self._store, folder or None, chunk_size=1000):
            yield from (Entry(entry["path"], entry["size"], entry["last_modified"]) for entry in page)

    def folders(self, folder: str) -> list[str]:
        return list(obstore.list_with_delimiter(self._store, folder or None)["common_prefixes"])


def _cause(error: Exception) -> str:
    """obstore's messages run over many lines, with the cause at the end of the first."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    first = str(error).partition("\n\nDebug source")[0]
    named = re.search(r": ([^:]+) \(os error \d+\)", first)
    return named[1] if named else " ".join(first.split())
