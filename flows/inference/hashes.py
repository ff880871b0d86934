"""The key of each input file: from the store's memory where the file is unchanged, else from the workers."""

import math
from collections.abc import Iterator, Sequence

from textspot.errors import InputError
from textspot.flows.runtime.cluster import Call
from textspot.flows.runtime.context import RunContext
from textspot.io.files import File
from textspot.storage.index import key_list, read_each
from textspot.storage.store import HASHES
from textspot.tasks.hashing import fingerprint_key, hash_batch

STAGE = "hashes"
_FEWEST_FILES, _MOST_FILES = 200, 2000
_MOST_BYTES = 2**29
_EDGES_DRAWN = 4


def hash_files(run: RunContext, files: Sequence[File]) -> list[bytes | InputError]:
    """Each file's key, or why it cannot be read."""
    if not files:
        return []
    run.uses([HASHES])
    remembered = _remembered(run)
    keys: list[bytes | InputError] = []
    unknown: list[tuple[int, bytes, int]] = []
    for place, file in enumerate(files):
        try:
            fingerprint, size = fingerprint_key(file)
        except InputError as error:
            keys.append(error)
            continue
        keys.append(remembered.get(fingerprint, b""))
        if not keys[-1]:
            unknown.append((place, fingerprint, size))
    del remembered
    counts = run.outcome.stage(STAGE)
    # `train` asks for the same files more than once.
    counts.reused = max(counts.reused, len(files) - len(unknown) - counts.computed)
    if unknown:
        run.progress.expect(STAGE, len(files), len(files) - len(unknown))
    for call, found in run.cluster.map(_calls(run, files, unknown)):
        for place, key in zip(call.about, found, strict=True):
            keys[place] = key
        run.hash_tasks = (*run.hash_tasks[-_EDGES_DRAWN:], call.task_run_id)
        failed = sum(isinstance(key, InputError) for key in found)
        counts.failed += failed
        counts.computed += len(found) - failed
        run.progress.advance(STAGE, len(found))
    return keys


def _remembered(run: RunContext) -> dict[bytes, bytes]:
    remembered: dict[bytes, bytes] = {}
    groups = run.store.groups(HASHES)
    for _, (fingerprints, keys) in read_each(run.store, groups, lambda g: (g["stamp"], g["key"]), run.repair):
        remembered.update(zip(key_list(fingerprints), key_list(keys), strict=True))
    return remembered


def _calls(run: RunContext, files: Sequence[File], unknown: list[tuple[int, bytes, int]]) -> Iterator[Call]:
    start = total = 0
    share = min(max(math.ceil(len(unknown) / run.cluster.slots), _FEWEST_FILES), _MOST_FILES)
    for end, (*_, size) in enumerate(unknown, 1):
        total += size
        # A bucket answers slowly for each file however small, so its files are spread more thinly.
        most = _FEWEST_FILES if "://" in files[unknown[start][0]].location else share
        if end - start >= most or total >= _MOST_BYTES or end == len(unknown):
            places, fingerprints, _ = zip(*unknown[start:end], strict=True)
            yield Call(
                STAGE, hash_batch, (run.store, [files[at] for at in places], fingerprints), about=places
            )
            start, total = end, 0
