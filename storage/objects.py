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
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import LocalStore, S3Store

from textspot.errors import TextspotError, UsageError
from textspot.io.files import bucket_and_key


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
        if not self.is_local and not location.startswith("s3://"):
            raise UsageError(f"{location}: a store is a folder or an s3:// URL")
        self.location = str(Path(location).expanduser().resolve()) if self.is_local else location.rstrip("/")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.location,)

    @cached_property
    def _backend(self) -> LocalStore | S3Store:
        if self.is_local:
            return LocalStore(self.location, mkdir=True)
        bucket, prefix = bucket_and_key(self.location)
        options = {"client_options": bucket.client_options, "retry_config": bucket.retry_config}
        return S3Store(config=bucket.config, prefix=prefix or None, **options)

    def get(self, path: str) -> memoryview | None:
        with self._faults(), suppress(FileNotFoundError):
            return memoryview(obstore.get(self._backend, path).bytes())
        return None

    def exists(self, path: str) -> bool:
        """Unlike the other methods, it makes no folder."""
        return Path(self.location, path).exists() if self.is_local else self.get(path) is not None

    def put(self, path: str, content: bytes | memoryview) -> None:
        with self._faults():
            obstore.put(self._backend, path, content, use_multipart=False)

    def upload(self, path: str, content: IO[bytes]) -> None:
        """For what is too large to hold. It is sent in parts, and appears when the last has arrived."""
        with self._faults():
            obstore.put(self._backend, path, content)

    def entries(self, prefix: str = "") -> Iterator[Entry]:
        with self._faults():
            for page in obstore.list(self._backend, prefix or None, chunk_size=1000):
                for entry in page:
                    yield Entry(entry["path"], entry["size"], entry["last_modified"])

    def folders(self, prefix: str = "") -> list[str]:
        with self._faults():
            return sorted(obstore.list_with_delimiter(self._backend, prefix or None)["common_prefixes"])

    def delete(self, path: str) -> None:
        with self._faults(), suppress(FileNotFoundError):
            obstore.delete(self._backend, path)

    def delete_all(self, prefix: str) -> None:
        if self.is_local:
            # This also takes what obstore does not list: empty folders, and drafts left by a kill.
            shutil.rmtree(Path(self.location, prefix), ignore_errors=True)
        elif paths := [entry.path for entry in self.entries(prefix)]:
            with self._faults():
                obstore.delete(self._backend, paths)

    def remove_empty_folder(self, prefix: str) -> None:
        if self.is_local:
            with suppress(OSError):
                Path(self.location, prefix).rmdir()

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (PermissionDeniedError, UnauthenticatedError) as error:
            raise StoreError(f"{self.location}: access to {self._role} is denied") from error
        except (BaseError, OSError) as error:
            transient = not self.is_local and not isinstance(error, FileNotFoundError)
            raise StoreError(
                f"{self.location}: cannot use {self._role} ({_cause(error)})", transient
            ) from error


def _cause(error: Exception) -> str:
    """obstore's messages run over many lines, with the cause at the end of the first."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    first = str(error).partition("\n\nDebug source")[0]
    named = re.search(r"<Code>(\w+)</Code>", first) or re.search(r": ([^:]+) \(os error \d+\)", first)
    return named[1] if named else " ".join(first.split())
