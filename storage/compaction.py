"""Merging small groups, so that a store costs the same however many runs filled it.

A group goes only once another that holds all its rows is whole and on disk. A kill, or a second process
that does the same, so leaves at worst some rows twice, which is harmless.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from textspot.storage import hashes
from textspot.storage.groups import Group
from textspot.storage.index import read_each
from textspot.storage.inventory import Extent, extents
from textspot.storage.journal import Journal
from textspot.storage.keys import KEY_BYTES
from textspot.storage.records import read_records, write_records
from textspot.storage.store import HASHES, Store

# A group with either is full. Whoever wants one of its inputs reads it all.
_FULL_INPUTS, _FULL_BYTES = 4096, 2**21
_SMALL_GROUPS_ALLOWED = 2


def compact(store: Store, prefixes: Iterable[str], run: str, seconds: float) -> None:
    """Merge the small groups of hashes or records under `prefixes`, and trim the journal.

    What a run other than `run` is using is left for later, and so is what `seconds` do not suffice for.
    """
    journal = Journal(store)
    journal.trim()
    for prefix in (prefixes := list(prefixes)):
        deadline = time.monotonic() + seconds / len(prefixes)
        for paths in _merges(store, extents(store, prefix)[prefix]):
            if prefix in journal.in_use(but_for=run):
                break
            rewrite(store, paths)
            if time.monotonic() > deadline:
                break


def rewrite(store: Store, paths: Sequence[str], without: Set[bytes] = frozenset()) -> None:
    """Replace groups of one prefix, oldest first, by one. Any that cannot be read is left as it is."""
    prefix = paths[0].rpartition("/")[0]

    def read(group: Group) -> tuple[dict, dict]:
        if prefix == HASHES:
            return {row.stamp: row for row in hashes.read_rows(group)}, {}
        return read_records(group), group.attributes

    found = list(read_each(store, list(map(store.group, paths)), read, lambda path: None))
    rows = {key: row for _, (own, _) in found for key, row in own.items() if key not in without}
    if rows:
        newest, (_, attributes) = found[-1]
        if prefix == HASHES:
            merged = hashes.write_rows(store, list(rows.values()), newest.path)
        else:
            merged = write_records(store, prefix, rows, attributes, newest.path)
        store.objects.make_durable(merged.path)
    for group, _ in found:
        store.drop(group.path)


def _merges(store: Store, held: Mapping[str, Extent]) -> Iterator[list[str]]:
    small = [
        store.group(path) for path in sorted(held) if held[path].is_whole and _fullness(held[path]) < 0.5
    ]
    if len(small) <= _SMALL_GROUPS_ALLOWED:
        return
    paths, fullness = [], 0.0
    # Results that name their kept stages stand or fall with those, and so stay apart.
    for group, kept in read_each(store, small, lambda g: g.attributes.get("kept"), lambda path: None):
        if not kept:
            paths.append(group.path)
            fullness += _fullness(held[group.path])
        if fullness >= 1:
            yield paths
            paths, fullness = [], 0.0
    if len(paths) > 1:
        yield paths


def _fullness(extent: Extent) -> float:
    # Keys do not compress, so a listing shows how many there are.
    return max(extent.key_bytes / KEY_BYTES / _FULL_INPUTS, extent.size / _FULL_BYTES)
