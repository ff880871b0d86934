"""Hashing input files on a worker, so that their bytes never pass through the driver."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from prefect import task

from textspot.errors import InputError
from textspot.io.files import File, LocalFile, check_holdable, is_remote
from textspot.io.inputs import Input
from textspot.io.outputs import check_apart
from textspot.storage import hashes
from textspot.storage.fingerprints import HashedFile, content_key, fingerprint_key
from textspot.storage.index import KeyIndex
from textspot.storage.store import Store
from textspot.tasks.indexing import StoreIndex
from textspot.tasks.worker.items import Item, Todo
from textspot.tasks.worker.options import ON_WORKER, prepare_worker
from textspot.tasks.worker.pages import pack, unpack
from textspot.tasks.worker.retries import telling_outages_apart

# What one task hashes. The first share is small, since reading waits for it.
_SHARE_BYTES, _FIRST_SHARE_BYTES = 2**29, 2**25
# A bucket answers slowly for each file however small, so each counts as this much more.
_REQUEST_BYTES = 2**21


@dataclass
class Hashes:
    """What one task made of its files. Those at the places in `shares` are left to further tasks."""

    found: dict[int, HashedFile | InputError] = field(default_factory=dict)
    shares: list[list[int]] = field(default_factory=list)
    computed: int = 0
    reused: int = 0
    failed: int = 0
    damaged: list[str] = field(default_factory=list)


class HashedInput(NamedTuple):
    """`place` is its place in its partition. It has a `key`, or else an `error`."""

    place: int
    name: str
    location: str
    is_video: bool
    failed_before: bool
    key: bytes = b""
    error: str | None = None


@dataclass
class SortedInputs:
    """Inputs sorted out by what they need. `inputs` and each of `shares` are packed.

    `stored` has the groups with the results of `reused` of the `images`. The others are `todo`.
    """

    hashes: Hashes
    inputs: bytes
    shares: list[bytes]
    images: int
    reused: int
    stored: set[str]
    todo: list[Todo]
    videos: list[Item]
    documents: list[Item]


@task(**ON_WORKER)
def hash_files(store: Store, files: Sequence[File], index: StoreIndex, is_share: bool = False) -> Hashes:
    prepare_worker(store)
    return _hash(store, files, index, is_share, lambda place: None)


@task(**ON_WORKER)
def hash_inputs(
    store: Store, pages: Sequence[bytes], index: StoreIndex, out: str, is_share: bool = False
) -> SortedInputs:
    """Hash a partition's inputs, or a share of them that an earlier task left, and look up their results."""
    prepare_worker(store)
    unpacked = [each for page in pages for each in unpack(page)]
    placed: list[tuple[int, Input]] = unpacked if is_share else list(enumerate(unpacked))
    inputs = [each for _, each in placed]

    def check(place: int) -> None:
        if not inputs[place].is_video:
            check_holdable(inputs[place].file)

    result = _hash(store, [each.file for each in inputs], index, is_share, check)
    found, result.found = result.found, {}
    _check_not_replaced([each for each in found.values() if isinstance(each, HashedFile)], out)
    rows, images, videos, documents = [], list[Item](), list[Item](), list[Item]()
    for number, hashed in sorted(found.items()):
        place, source = placed[number]
        location = source.file.location
        known = place, source.name, location, source.is_video, location in index.failed
        if isinstance(hashed, InputError):
            rows.append(HashedInput(*known, error=hashed.cause))
        else:
            rows.append(HashedInput(*known, key=hashed.key))
            (videos if source.is_video else documents if source.is_pdf else images).append(
                Item(hashed.key, (hashed,))
            )
    assert index.results
    groups = index.results.find([item.key for item in images])
    return SortedInputs(
        result,
        inputs=pack(rows),
        shares=[pack([placed[number] for number in share]) for share in result.shares],
        images=len(images),
        reused=len({item.key for item, group in zip(images, groups, strict=True) if group}),
        stored=set(filter(None, groups)),
        todo=[
            (item.key, pickle.dumps(item)) for item, group in zip(images, groups, strict=True) if not group
        ],
        videos=videos,
        documents=documents,
    )


def hash_anew(store: Store, files: Sequence[tuple[File, str]]) -> list[HashedFile | InputError]:
    """Each file with its key, or why it cannot be read. The store remembers it by the fingerprint given."""
    found: list[HashedFile | InputError] = []
    for file, fingerprint in files:
        try:
            with telling_outages_apart():
                found.append(HashedFile(file, fingerprint, content_key(file)))
        except InputError as error:
            found.append(InputError(error.source, error.cause))
    if known := [each for each in found if isinstance(each, HashedFile)]:
        hashes.remember(store, known)
    return found


def _hash(
    store: Store, files: Sequence[File], index: StoreIndex, is_share: bool, check: Callable[[int], None]
) -> Hashes:
    """`check` may refuse the file at a place before it is hashed."""
    result = Hashes(damaged=index.damaged)
    fingerprints: dict[int, str] = {}
    for place, file in enumerate(files):
        try:
            with telling_outages_apart():
                fingerprint = file.fingerprint()
                check(place)
            fingerprints[place] = fingerprint
        except InputError as error:
            result.found[place] = InputError(error.source, error.cause)
    remembered = dict(_recall(index.hashes, files, fingerprints))
    unknown = [place for place in fingerprints if place not in remembered]
    own, *result.shares = [unknown] if is_share else _shares(unknown, files, fingerprints)
    hashed = hash_anew(store, [(files[place], fingerprints[place]) for place in own])
    result.found |= remembered | dict(zip(own, hashed, strict=True))
    result.reused = len(remembered)
    result.failed = sum(isinstance(each, InputError) for each in result.found.values())
    result.computed = len(result.found) - result.reused - result.failed
    return result


def _recall(
    index: KeyIndex, files: Sequence[File], fingerprints: dict[int, str]
) -> Iterator[tuple[int, HashedFile]]:
    keys = index.find([fingerprint_key(files[place].location, each) for place, each in fingerprints.items()])
    for (place, fingerprint), key in zip(fingerprints.items(), keys, strict=True):
        if key:
            yield place, HashedFile(files[place], fingerprint, key)


def _shares(places: Sequence[int], files: Sequence[File], fingerprints: dict[int, str]) -> list[list[int]]:
    shares: list[list[int]] = [[]]
    room = _FIRST_SHARE_BYTES
    for place in places:
        if room <= 0:
            shares.append([])
            room = _SHARE_BYTES
        shares[-1].append(place)
        room -= _size(fingerprints[place]) + _REQUEST_BYTES * is_remote(files[place].location)
    return shares


def _check_not_replaced(hashed: Sequence[HashedFile], out: str) -> None:
    """Resolving every path would be slow, and a file of another size is another file."""
    size = Path(out).stat().st_size if Path(out).is_file() else None
    suspects = (h for h in hashed if not isinstance(h.file, LocalFile) or _size(h.fingerprint) == size)
    check_apart((each.file.location for each in suspects), files=[out])


def _size(fingerprint: str) -> int:
    return int(fingerprint.partition(":")[0])
