"""Hashing input files on a worker, so that their bytes never pass through the driver."""

from collections.abc import Sequence

from textspot.errors import InputError
from textspot.io.files import File
from textspot.storage import hashes
from textspot.storage.fingerprints import HashedFile, content_key
from textspot.storage.store import Store
from textspot.tasks.worker.retries import telling_outages_apart


def hash_batch(store: Store, files: Sequence[tuple[File, str]]) -> list[bytes | InputError]:
    """Each file's key, or why it cannot be read. The store remembers it by the fingerprint given."""
    store.check_seen()
    keys = [_content_key(file) for file, _ in files]
    if known := [
        HashedFile(*each, key) for each, key in zip(files, keys, strict=True) if isinstance(key, bytes)
    ]:
        hashes.remember(store, known)
    return keys


def _content_key(file: File) -> bytes | InputError:
    try:
        with telling_outages_apart():
            return content_key(file)
    except InputError as error:
        return InputError(error.source, error.cause)
