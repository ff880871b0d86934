"""The store's memory of each file's hash, by its location and fingerprint."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from textspot.errors import InputError
from textspot.io import files
from textspot.storage.fingerprints import HashedFile, fingerprint_key
from textspot.storage.groups import Group
from textspot.storage.index import KEY_DIMENSIONS, KeyIndex, key_array, key_list, read_each, read_prefix
from textspot.storage.keys import KEY_BYTES, key_of_bytes
from textspot.storage.store import HASHES, Store

_DIMENSIONS = {**dict.fromkeys(("place", "stamp", "key"), KEY_DIMENSIONS), "locations": ("byte",)}


class Row(NamedTuple):
    """`place` is the key of the location, and `stamp` that of the location and its fingerprint."""

    place: bytes
    stamp: bytes
    key: bytes
    location: str


def place_of(location: str) -> bytes:
    return key_of_bytes(ascii(location).encode())


def remember(store: Store, hashed: Sequence[HashedFile]) -> None:
    rows = [
        Row(place_of(file.location), fingerprint_key(file.location, fingerprint), key, file.location)
        for file, fingerprint, key in hashed
    ]
    write_rows(store, rows)


def write_rows(store: Store, rows: Sequence[Row], as_old_as: str | None = None) -> Group:
    places, stamps, keys, locations = zip(*rows, strict=True)
    arrays = {
        "place": key_array(places),
        "stamp": key_array(stamps),
        "key": key_array(keys),
        "locations": np.frombuffer(json.dumps(locations).encode(), np.uint8),
    }
    return store.write(HASHES, arrays, _DIMENSIONS, as_old_as=as_old_as)


def read_rows(group: Group) -> list[Row]:
    places, stamps, keys = (key_list(group[name]) for name in ("place", "stamp", "key"))
    # Release 0.1.0 kept only the hash of a location.
    locations = json.loads(group["locations"].tobytes()) if "locations" in group else [""] * len(keys)
    return list(map(Row._make, zip(places, stamps, keys, locations, strict=True)))


def all_rows(store: Store) -> Iterator[Row]:
    """Oldest first."""
    for _, rows in read_each(store, store.groups(HASHES), read_rows, lambda path: None):
        yield from rows


def remembered(store: Store, on_damage: Callable[[str], None]) -> KeyIndex:
    """The keys of contents, by `fingerprint_key`."""

    def read(group: Group) -> tuple[np.ndarray, np.ndarray]:
        return group["stamp"], group["key"].view(f"V{KEY_BYTES}").ravel()

    return KeyIndex(list(read_prefix(store, HASHES, read, on_damage).values()))


def replaced_contents(store: Store) -> set[bytes]:
    """The keys of contents that every file which had them is seen, now, to have lost.

    A file may have been put back since it was last hashed. One that cannot be told keeps all it ever had.
    """
    history: dict[bytes, dict[bytes, bytes]] = defaultdict(dict)
    locations: dict[bytes, str] = {}
    for place, fingerprint, key, location in all_rows(store):
        history[place][fingerprint] = key
        locations[place] = location or locations.get(place, "")
    former: set[bytes] = set()
    live: set[bytes] = set()
    for place, keys in history.items():
        contents = set(keys.values())
        current = keys.get(_fingerprint_now(locations[place])) if len(contents) > 1 else None
        former |= contents
        live |= {current} if current else contents
    return former - live


def _fingerprint_now(location: str) -> bytes:
    try:
        return fingerprint_key(location, files.locate(location).fingerprint()) if location else b""
    except InputError:
        return b""
