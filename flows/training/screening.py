"""Leaving the images that cannot be decoded out of a data set, so that one bad file stops no training."""

from collections.abc import Sequence
from dataclasses import replace

from textspot.datasets import Dataset
from textspot.errors import InputError
from textspot.flows.inference.dispatch import InferenceJob, read_items
from textspot.flows.inference.hashes import hash_files
from textspot.flows.runtime.context import RunContext
from textspot.tasks.worker.items import DECODING, Decoder, Item


def without_unreadable(run: RunContext, datasets: Sequence[Dataset]) -> list[Dataset]:
    """Each one left out counts as a failure."""
    files = [
        file for each in datasets for sample in each.samples for file in (sample.file, sample.mask) if file
    ]
    if not files:
        return list(datasets)
    keys = hash_files(run, files)
    items = [Item(key, file) for key, file in zip(keys, files, strict=True) if isinstance(key, bytes)]
    (results,) = read_items(run, [(InferenceJob(Decoder(), DECODING), items)])
    unreadable = set()
    for file, key in zip(files, keys, strict=True):
        error = key.cause if isinstance(key, InputError) else results.errors.get(key)
        run.count_input(file.location, file.location, computed=key in results.computed, error=error)
        if error is not None:
            unreadable.add(file)
    return [
        replace(each, samples=tuple(s for s in each.samples if not unreadable & {s.file, s.mask}))
        for each in datasets
    ]
