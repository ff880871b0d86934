"""Folders of binary masks."""

from collections.abc import Iterator

from textspot.datasets.formats.tree import Entry, Tree


def read(tree: Tree) -> Iterator[Entry]:
    yield from ()
