"""A data set, from a folder, zip or file as it was published."""

import os
import posixpath
import re
import warnings
from collections.abc import Iterable

from textspot.datasets.formats import read_entries
from textspot.datasets.formats.text import numbered_rows
from textspot.datasets.formats.tree import Entry, Tree, is_image, is_mask_path
from textspot.datasets.labels import Dataset, Sample
from textspot.datasets.lists import SampleList
from textspot.errors import InputError, UsageError
from textspot.io import files
from textspot.io.files import Location
from textspot.io.inputs import IMAGE_SUFFIXES

_NO_TEXT = re.compile(r"no[-_ ]?text|negatives|backgrounds", re.IGNORECASE)
_NOT_LABELS = re.compile(r"(readme|licen[cs]e|copying|thumbs\.db|desktop\.ini|no-text)[^/]*$", re.IGNORECASE)


def open_dataset(
    location: Location,
    *,
    only: Location | Iterable[Location] = (),
    exclude: Location | Iterable[Location] = (),
) -> Dataset:
    """Open images and their ground truth, recognising the label format from the files.

    Parameters
    ----------
    location : path or URL
        A folder, a zip, a label file or an `s3://` prefix.
    only, exclude : path or iterable of paths
        Lists of the images to take, and to leave out.

    Returns
    -------
    Dataset
        Each of its `samples` has a `name`, a `file` and `labels`.

    Raises
    ------
    UsageError
        If the labels cannot be trusted: one bad row refuses the whole data set.

    Examples
    --------
    >>> (sample,) = open_dataset("icdar2013/test").samples
    >>> sample.name, sample.labels[0].text
    ('img_1.jpg', 'MARKET')
    """
    try:
        dataset = _open(location)
    except InputError as error:
        raise UsageError(str(error)) from error
    if only:
        dataset, _ = SampleList.read(only).split(dataset)
    if exclude:
        _, dataset = SampleList.read(exclude).split(dataset)
    return dataset


def _open(location: Location) -> Dataset:
    tree, entries = read_entries(location, "dataset")
    if entries:
        kind = next((entry.kind for entry in entries if entry.labels), entries[0].kind)
        return Dataset(os.fspath(location), kind, _samples(tree, entries))
    if tree.is_one_file and _lists_images(files.at(location)):
        wanted = SampleList.read(location)
        listed, _ = wanted.split(_open(tree.root))
        if lost := wanted.missing_from(listed):
            raise UsageError(f"{location}: there is no labelled image {lost[0]} ({len(lost)} are missing)")
        return Dataset(os.fspath(location), listed.kind, listed.samples)
    return Dataset(os.fspath(location), "no-text", _unlabelled(location, tree))


def _samples(tree: Tree, entries: list[Entry]) -> tuple[Sample, ...]:
    by_name: dict[str, Entry] = {}
    for entry in entries:
        if entry.name in by_name:
            first, second = by_name[entry.name].origin.location, entry.origin.location
            raise UsageError(f"{second}: {entry.name} is labelled a second time (first in {first})")
        by_name[entry.name] = entry
    lost = [entry for entry in entries if entry.image is None]
    if lost:
        raise UsageError(
            f"{lost[0].origin.location}: there is no image {lost[0].name} ({len(lost)} of {len(entries)} are "
            "missing); name a folder that holds both the labels and the images"
        )
    masks = {entry.mask for entry in entries}
    spare = [
        name
        for name, file in tree.named(*IMAGE_SUFFIXES)
        if name not in by_name and file not in masks and not is_mask_path(name)
    ]
    if spare:
        warnings.warn(
            f"{tree.root}: left out {len(spare)} images without labels, such as {spare[0]}", stacklevel=1
        )
    return tuple(
        Sample(name, entry.image, entry.labels, entry.mask, entry.is_model_labelled)
        for name, entry in sorted(by_name.items())
        if entry.image
    )


def _lists_images(file: files.File) -> bool:
    rows = numbered_rows(file) if file.location.lower().endswith(".txt") else []
    return bool(rows) and all(is_image(row) for _, row in rows if not row.startswith("#"))


def _unlabelled(location: Location, tree: Tree) -> tuple[Sample, ...]:
    """Photos count as free of text only if someone says so: mislaid labels must not teach "no text here"."""
    others = [name for name in tree.listing if not is_image(name) and not _NOT_LABELS.search(name)]
    images = [Sample(name, file, ()) for name, file in tree.named(*IMAGE_SUFFIXES)]
    if others:
        raise UsageError(f"{location}: no labels in a known format (not recognised: {others[0]})")
    if not images:
        raise UsageError(f"{location}: it holds no images and no labels")
    if not _NO_TEXT.search(posixpath.basename(tree.root)) and "no-text" not in tree.listing:
        raise UsageError(
            f"{location}: it holds images but no labels; name the folder that holds both or, if the images "
            "show no text, put an empty file called no-text beside them"
        )
    return tuple(images)
