"""Hashing input files on a worker, so that their bytes never pass through the driver."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from textspot.errors import InputError
from textspot.io.files import File, LocalFile, RemoteFile, size_of
from textspot.storage.index import KEY_DIMENSIONS, key_array
from textspot.storage.keys import KEY_BYTES, key_of_bytes
from textspot.storage.store import HASHES, Store
from textspot.tasks.worker.retries import telling_outages_apart

_PIECE_BYTES = 2**24


def hash_batch(
    store: Store, files: Sequence[File], fingerprints: Sequence[bytes]
) -> list[bytes | InputError]:
    """Each file's key, or why it cannot be read. The store remembers the keys by the files' fingerprints."""
    store.check_seen()
    keys = [_content_key(file) for file in files]
    known = [
        (file, fingerprint, key)
        for file, fingerprint, key in zip(files, fingerprints, keys, strict=True)
        if isinstance(key, bytes)
    ]
    if known:
        arrays = {
            "place": key_array(key_of_bytes(ascii(file.location).encode()) for file, _, _ in known),
            "stamp": key_array(fingerprint for _, fingerprint, _ in known),
            "key": key_array(key for _, _, key in known),
        }
        store.write(HASHES, arrays, dict.fromkeys(arrays, KEY_DIMENSIONS))
    return keys


def fingerprint_key(file: File) -> tuple[bytes, int]:
    """The key of a file's place, size and time or ETag; and its size."""
    with telling_outages_apart():
        fingerprint = file.fingerprint()
    return key_of_bytes(ascii((file.location, fingerprint)).encode()), int(fingerprint.partition(":")[0])


def _content_key(file: File) -> bytes | InputError:
    try:
        with telling_outages_apart():
            digest = hashlib.sha256()
            for piece in _pieces(file):
                digest.update(piece)
            return digest.digest()[:KEY_BYTES]
    except InputError as error:
        return InputError(error.source, error.cause)


def _pieces(file: File) -> Iterator[Any]:
    """A video may be larger than memory."""
    if size_of(file) <= _PIECE_BYTES or not isinstance(file, LocalFile | RemoteFile):
        yield file.read()
        return
    if isinstance(file, RemoteFile):
        yield from (file.read(start, _PIECE_BYTES) for start in range(0, size_of(file), _PIECE_BYTES))
        return
    try:
        with Path(file.location).open("rb") as stream:
            yield from iter(lambda: stream.read(_PIECE_BYTES), b"")
    except OSError as error:
        raise InputError(file.location, str(error).partition("\n")[0]) from error
