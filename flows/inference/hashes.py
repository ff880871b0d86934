"""The key of each input file: from the store's memory where the file is unchanged, else from the workers."""

import math
from collections.abc import Callable, Iterator, Sequence

from textspot.errors import InputError
from textspot.flows.runtime.cluster import Call
from textspot.flows.runtime.context import RunContext
from textspot.io.files import File
from textspot.storage import hashes
from textspot.storage.fingerprints import HashedFile, fingerprint_key
from textspot.storage.store import HASHES
from textspot.tasks.hashing import hash_batch
from textspot.tasks.worker.retries import telling_outages_apart

STAGE = "hashes"
_FEWEST_FILES, _MOST_FILES = 200, 2000
_MOST_BYTES = 2**29
_EDGES_DRAWN = 4


def hash_files(
    run: RunContext, files: Sequence[File], check: Callable[[File], object] = str
) -> list[HashedFile | InputError]:
    """Each file with its key, or why it cannot be read. `check` may refuse one before it is hashed."""
    if not files:
        return []
    run.uses([HASHES])
    remembered = hashes.remembered(run.store, run.repair)
    found: list[HashedFile | InputError] = []
    unknown: list[tuple[int, File, str]] = []
    for place, file in enumerate(files):
        try:
            with telling_outages_apart():
                fingerprint = file.fingerprint()
                check(file)
        except InputError as error:
            found.append(error)
            continue
        key = remembered.get(fingerprint_key(file.location, fingerprint), b"")
        found.append(HashedFile(file, fingerprint, key))
        if not key:
            unknown.append((place, file, fingerprint))
    del remembered
    counts = run.outcome.stage(STAGE)
    # `train` asks for the same files more than once.
    counts.reused = max(counts.reused, len(files) - len(unknown) - counts.computed)
    if unknown:
        run.progress.expect(STAGE, len(files), len(files) - len(unknown))
    for call, keys in run.cluster.map(_calls(run, unknown)):
        for (place, file, fingerprint), key in zip(call.about, keys, strict=True):
            found[place] = HashedFile(file, fingerprint, key) if isinstance(key, bytes) else key
        run.hash_tasks = (*run.hash_tasks[-_EDGES_DRAWN:], call.task_run_id)
        failed = sum(isinstance(key, InputError) for key in keys)
        counts.failed += failed
        counts.computed += len(keys) - failed
        run.progress.advance(STAGE, len(keys))
    return found


def _calls(run: RunContext, unknown: list[tuple[int, File, str]]) -> Iterator[Call]:
    start = total = 0
    share = min(max(math.ceil(len(unknown) / run.cluster.slots), _FEWEST_FILES), _MOST_FILES)
    for end, (*_, fingerprint) in enumerate(unknown, 1):
        total += int(fingerprint.partition(":")[0])
        # A bucket answers slowly for each file however small, so its files are spread more thinly.
        most = _FEWEST_FILES if "://" in unknown[start][1].location else share
        if end - start >= most or total >= _MOST_BYTES or end == len(unknown):
            batch = unknown[start:end]
            yield Call(STAGE, hash_batch, (run.store, [each[1:] for each in batch]), about=batch)
            start, total = end, 0
