"""Buckets by their URL. Google's and Azure's go through obstore, and act as `s3.Bucket` does."""

import errno
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any

from textspot.io import s3
from textspot.io.s3 import Entry

SCHEMES = ("s3://", "gs://", "az://")


class ObstoreBucket:
    def __init__(self, url: str) -> None:
        self._url = url

    def head(self, key: str) -> Entry:
        with self._store() as store:
            return _entry(store.head(key))

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        with self._store() as store:
            return bytes(
                store.get(key).bytes() if length is None else store.get_range(key, start=start, length=length)
            )

    def put(self, key: str, content: bytes | memoryview) -> None:
        with self._store() as store:
            store.put(key, content, use_multipart=False)

    def upload(self, key: str, content: IO[bytes]) -> None:
        with self._store() as store:
            store.put(key, content)

    def copy(self, source: str, key: str) -> None:
        with self._store() as store:
            store.copy(source, key)

    def delete(self, key: str) -> None:
        with self._store() as store:
            store.delete(key)

    def entries(self, folder: str) -> Iterator[Entry]:
        with self._store() as store:
            for page in store.list(folder or None, chunk_size=1000):
                yield from map(_entry, page)

    def folders(self, folder: str) -> list[str]:
        with self._store() as store:
            return list(store.list_with_delimiter(folder or None)["common_prefixes"])

    @contextmanager
    def _store(self) -> Iterator[Any]:
        from obstore import exceptions

        settings = frozenset(item for item in os.environ.items() if item[0].startswith(("GOOGLE_", "AZURE_")))
        try:
            yield _connected(self._url, settings, os.getpid())
        except FileNotFoundError as error:
            raise OSError(errno.ENOENT, "no such object") from error
        except (exceptions.BaseError, ValueError) as error:
            cause = " ".join(str(error).partition("\n\nDebug source")[0].split())
            # A URL's query may hold a signature.
            cause = re.sub(r"(?<=\w)\?\S+", "", cause)
            if isinstance(error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError):
                raise PermissionError(errno.EACCES, cause) from error
            # obstore has tried again, as it does only for faults that may pass.
            raise (ConnectionError if " retries" in cause else OSError)(errno.EIO, cause) from error


Bucket = s3.Bucket | ObstoreBucket


def bucket_and_key(url: str) -> tuple[Bucket, str]:
    scheme, _, path = url.partition("://")
    name, _, key = path.partition("/")
    return s3.Bucket(name) if scheme == "s3" else ObstoreBucket(f"{scheme}://{name}"), key


@lru_cache(maxsize=4)
def _connected(url: str, settings: frozenset[tuple[str, str]], process: int) -> Any:
    from obstore.store import from_url

    return from_url(url, retry_config={"max_retries": 3})


def _entry(meta: Mapping[str, Any]) -> Entry:
    # Azure quotes an ETag in a header, and not in a listing.
    version = (meta["e_tag"] or str(meta["last_modified"])).strip('"')
    return Entry(meta["path"], meta["size"], meta["last_modified"], version)
