"""The store's memory of each file's hash, by its location and fingerprint."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from textspot.errors import InputError
from textspot.io import files
from textspot.storage.fingerprints import HashedFile, fingerprint_key
from textspot.storage.groups import Group
from textspot.storage.index import KEY_DIMENSIONS, key_array, key_list, read_each
from textspot.storage.keys import key_of_bytes
from textspot.storage.store import HASHES, Store

_DIMENSIONS = {**dict.fromkeys(("place", "stamp", "key"), KEY_DIMENSIONS), "locations": ("byte",)}


def remember(store: Store, hashed: Sequence[HashedFile]) -> None:
    locations = [each.file.location for each in hashed]
    arrays = {
        "place": key_array(key_of_bytes(ascii(location).encode()) for location in locations),
        "stamp": key_array(fingerprint_key(each.file.location, each.fingerprint) for each in hashed),
        "key": key_array(each.key for each in hashed),
        "locations": np.frombuffer(json.dumps(locations).encode(), np.uint8),
    }
    store.write(HASHES, arrays, _DIMENSIONS)


def remembered(store: Store, on_damage: Callable[[str], None]) -> dict[bytes, bytes]:
    """The keys of contents, by `fingerprint_key`."""
    found: dict[bytes, bytes] = {}
    for _, (fingerprints, keys) in read_each(
        store, store.groups(HASHES), lambda g: (g["stamp"], g["key"]), on_damage
    ):
        found.update(zip(key_list(fingerprints), key_list(keys), strict=True))
    return found


def replaced_contents(store: Store) -> set[bytes]:
    """The keys of contents that every file which had them is seen, now, to have lost.

    A file may have been put back since it was last hashed. One that cannot be told keeps all it ever had.
    """
    history: dict[bytes, dict[bytes, bytes]] = defaultdict(dict)
    locations: dict[bytes, str] = {}
    for _, rows in read_each(store, store.groups(HASHES), _rows, lambda path: None):
        for place, fingerprint, key, location in rows:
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


def _rows(group: Group) -> list[tuple[bytes, bytes, bytes, str]]:
    places, fingerprints, keys = (key_list(group[name]) for name in ("place", "stamp", "key"))
    # Release 0.1.0 kept only the hash of a location.
    locations = json.loads(group["locations"].tobytes()) if "locations" in group else [""] * len(keys)
    return list(zip(places, fingerprints, keys, locations, strict=True))


def _fingerprint_now(location: str) -> bytes:
    try:
        return fingerprint_key(location, files.locate(location).fingerprint()) if location else b""
    except InputError:
        return b""
