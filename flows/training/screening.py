"""Leaving the images that cannot be decoded out of a data set, so that one bad file stops no training."""

from collections.abc import Sequence
from dataclasses import replace

from textspot.datasets import Dataset
from textspot.errors import InputError
from textspot.flows.inference.dispatch import read_items
from textspot.flows.inference.hashes import hash_all
from textspot.flows.inference.job import InferenceJob
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import Upstream
from textspot.tasks.inference import decode_images
from textspot.tasks.worker.items import DECODING, Decoder, Item


def without_unreadable(
    run: RunContext, datasets: Sequence[Dataset], wait_for: Sequence[Upstream]
) -> list[Dataset]:
    """Each one left out counts as a failure."""
    files = [
        file for each in datasets for sample in each.samples for file in (sample.file, sample.mask) if file
    ]
    if not files:
        return list(datasets)
    hashed = hash_all(run, files, wait_for)
    items = [each if isinstance(each, InputError) else Item(each.key, (each,)) for each in hashed]
    job = InferenceJob(Decoder(), DECODING, task=decode_images)
    (results,), _ = read_items(run, [(job, [item for item in items if isinstance(item, Item)])])
    unreadable = set()
    for file, item in zip(files, items, strict=True):
        error = item.cause if isinstance(item, InputError) else results.error(item.key, file.location)
        computed = isinstance(item, Item) and item.key in results.computed
        run.count_input(file.location, file.location, computed=computed, error=error)
        if error is not None:
            unreadable.add(file)
    return [
        replace(each, samples=tuple(s for s in each.samples if not unreadable & {s.file, s.mask}))
        for each in datasets
    ]
