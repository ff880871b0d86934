"""Running one step of a plan on a worker."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from textspot.stages import Arrays
from textspot.storage.checkpoints import StoredCheckpoint
from textspot.storage.fingerprints import HashedFile
from textspot.storage.store import Store


def run_step(
    store: Store,
    prefix: str,
    function: Callable[..., Arrays],
    arguments: Mapping[str, object],
    dimensions: Mapping[str, tuple[str, ...]],
    attributes: Mapping[str, Any],
    checkpoint_prefix: str | None,
    sources: Sequence[HashedFile],
) -> str:
    """Compute and store a step, and give its group's path. Its key stands for `sources` as they were."""
    store.check_seen()
    checkpoint = None if checkpoint_prefix is None else StoredCheckpoint(store, checkpoint_prefix)
    arrays = function(**arguments, **({"checkpoint": checkpoint} if checkpoint else {}))
    for source in sources:
        source.check_unchanged()
    path = store.write(prefix, arrays, dimensions, attributes).path
    if checkpoint:
        checkpoint.clear()
    return path
