"""What is known of an input file: the key of its bytes, and the fingerprint that stands for them."""

import hashlib
from functools import lru_cache
from typing import NamedTuple

from textspot.errors import InputError
from textspot.io import files
from textspot.io.files import File
from textspot.storage.keys import KEY_BYTES, key_of_bytes

CHANGED = "the file changed while it was being read"


class HashedFile(NamedTuple):
    """The `fingerprint` was taken before the bytes were hashed into `key`."""

    file: File
    fingerprint: str
    key: bytes

    def check_unchanged(self) -> None:
        """Another fingerprint may be the same bytes: after a `chmod`, or on a machine with other inodes."""
        file = files.locate(self.file.location) if files.is_remote(self.file.location) else self.file
        if (now := file.fingerprint()) != self.fingerprint and _key_at(file, now) != self.key:
            raise InputError(file.location, CHANGED)


def content_key(file: File) -> bytes:
    digest = hashlib.sha256()
    for piece in files.pieces(file):
        digest.update(piece)
    return digest.digest()[:KEY_BYTES]


def fingerprint_key(location: str, fingerprint: str) -> bytes:
    return key_of_bytes(ascii((location, fingerprint)).encode())


@lru_cache(maxsize=64)
def _key_at(file: File, fingerprint: str) -> bytes:
    return content_key(file)
