"""Hashing input files on a worker, so that their bytes never pass through the driver."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from textspot.errors import InputError
from textspot.files import File, LocalFile
from textspot.storage.index import KEY_DIMENSIONS, key_array
from textspot.storage.keys import KEY_BYTES, key_of_bytes
from textspot.storage.store import Store
from textspot.tasks.faults import telling_outages_apart

HASHES = "hashes/sha256"


def hash_batch(store: Store, files: Sequence[File], stamps: Sequence[bytes]) -> list[bytes | InputError]:
    """Each file's key, or why it cannot be read. The store remembers the keys by the files' stamps."""
    keys = [_content_key(file) for file in files]
    known = {stamp: key for stamp, key in zip(stamps, keys, strict=True) if isinstance(key, bytes)}
    if known:
        arrays = {"stamp": key_array(known), "key": key_array(known.values())}
        store.write(HASHES, arrays, dict.fromkeys(arrays, KEY_DIMENSIONS))
    return keys


def _content_key(file: File) -> bytes | InputError:
    try:
        with telling_outages_apart():
            return _streamed_key(file) if isinstance(file, LocalFile) else key_of_bytes(file.read())
    except InputError as error:
        return InputError(error.source, error.cause)


def _streamed_key(file: LocalFile) -> bytes:
    try:
        with Path(file.location).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()[:KEY_BYTES]
    except OSError as error:
        raise InputError(file.location, str(error.strerror)) from error
