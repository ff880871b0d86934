"""Keys: short hashes of plain data, equal in every process and on every machine."""

import dataclasses
import enum
import hashlib
import inspect
import io
import os
from collections.abc import Callable, Mapping, Set
from contextlib import suppress

import cloudpickle
import numpy as np

KEY_BYTES = 16


def key_of_bytes(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:KEY_BYTES]


def key_of(value: object) -> str:
    """The key of nested plain data, as hexadecimal digits."""
    return Hasher().key(value).hex()


class Hasher:
    """Hashes many values that share parts, each part once.

    `stand_in` may give other data to hash in a value's place, such as a file's hash for the file.
    """

    def __init__(self, stand_in: Callable[[object], object] = lambda value: value) -> None:
        self._stand_in = stand_in
        # The value is held too, so that no other can take its id.
        self._known: dict[int, tuple[object, bytes]] = {}

    def key(self, value: object) -> bytes:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str | enum.Enum):
            return key_of_bytes(ascii(value).encode())
        if id(value) not in self._known:
            self._known[id(value)] = value, key_of_bytes(self._spell(self._stand_in(value)))
        return self._known[id(value)][1]

    def _spell(self, value: object) -> bytes:
        if isinstance(value, bytes):
            return b"bytes " + value
        if isinstance(value, os.PathLike):
            return b"path " + os.fsencode(value)
        if isinstance(value, np.ndarray):
            return f"array {value.dtype.str} {value.shape} ".encode() + value.tobytes()
        if isinstance(value, list | tuple | range):
            return b"sequence " + b"".join(map(self.key, value))
        if isinstance(value, Set):
            return b"set " + b"".join(sorted(map(self.key, value)))
        if isinstance(value, Mapping):
            return b"mapping " + b"".join(sorted(self.key(name) + self.key(value[name]) for name in value))
        if dataclasses.is_dataclass(value) and _is_ours(type(value)):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return type(value).__qualname__.encode() + self._spell(fields)
        return b"object " + _source(value).encode() + _state(value)


class _StatePickler(cloudpickle.Pickler):
    def persistent_id(self, value: object) -> str | None:
        # cloudpickle gives a script's own class a new id in every process.
        return f"{value.__module__}.{value.__qualname__}" if isinstance(value, type) else None


def _state(value: object) -> bytes:
    pickled = io.BytesIO()
    _StatePickler(pickled).dump(value)
    return pickled.getvalue()


def _is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "textspot"


def _source(value: object) -> str:
    """A change to the class itself is noticed, even if its `version` was not raised."""
    with suppress(OSError, TypeError):
        return inspect.getsource(value if inspect.isroutine(value) else type(value))
    return ""
