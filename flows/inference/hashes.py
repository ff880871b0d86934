"""The key of each of a data set's files, from the workers."""

from collections import deque
from collections.abc import Sequence
from functools import partial

from textspot.errors import InputError
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import TaskFuture, Upstream
from textspot.io.files import File
from textspot.storage.fingerprints import HashedFile
from textspot.storage.store import HASHES
from textspot.tasks.hashing import Hashes, hash_files
from textspot.tasks.indexing import index_store

STAGE = "hashes"
_FILES_PER_TASK = 4096


def hash_all(
    run: RunContext, files: Sequence[File], wait_for: Sequence[Upstream] = ()
) -> list[HashedFile | InputError]:
    """Each file with its key, or why it cannot be read. A run hashes a file once, however often it asks."""
    if new := list({file.location: file for file in files if file.location not in run.hashed}.values()):
        run.uses([HASHES])
        run.progress.expect_more(STAGE, len(new))
        index = index_store.submit(run.store)
        starts = range(0, len(new), _FILES_PER_TASK)
        waiting = deque((new[start : start + _FILES_PER_TASK], wait_for, False) for start in starts)

        def take(own: Sequence[File], future: TaskFuture) -> None:
            count_hashes(run, hashes := future.result())
            run.hashed |= {own[place].location: (found, future) for place, found in hashes.found.items()}
            waiting.extend(([own[place] for place in share], [future], True) for share in hashes.shares)

        while waiting or run.cluster.in_flight:
            while waiting and run.cluster.has_room:
                own, upstream, is_share = waiting.popleft()
                future = hash_files.submit(run.store, own, index, is_share, wait_for=upstream)  # type: ignore[call-overload]
                run.cluster.watch(future, partial(take, own))
            run.cluster.collect()
    return [run.hashed[file.location][0] for file in files]


def count_hashes(run: RunContext, hashes: Hashes) -> None:
    counts = run.outcome.stage(STAGE)
    counts.computed += hashes.computed
    counts.reused += hashes.reused
    counts.failed += hashes.failed
    run.progress.advance(STAGE, hashes.computed + hashes.reused + hashes.failed)
    if hashes.computed:
        run.grown.add(HASHES)
    for path in filter(run.store.has, hashes.damaged):
        run.repair(path)
