"""Leaving the images that cannot be decoded out of a data set, so that one bad file stops no training."""

from collections.abc import Sequence
from dataclasses import replace

from textspot.datasets import Dataset
from textspot.flows.read_files import Reading, read_files
from textspot.flows.runtime import Run
from textspot.tasks.reading import DECODING, Decoder


def without_unreadable(run: Run, datasets: Sequence[Dataset]) -> list[Dataset]:
    """Each one left out counts as a failure."""
    files = [
        file for each in datasets for sample in each.samples for file in (sample.file, sample.mask) if file
    ]
    if not files:
        return list(datasets)
    (results,) = read_files(run, files, [Reading(Decoder(), DECODING)])
    unreadable = set()
    for place, file in enumerate(files):
        error = results.error(place)
        run.count_input(file.location, file.location, computed=results.was_computed(place), error=error)
        if error is not None:
            unreadable.add(file)
    return [
        replace(each, samples=tuple(s for s in each.samples if not unreadable & {s.file, s.mask}))
        for each in datasets
    ]
