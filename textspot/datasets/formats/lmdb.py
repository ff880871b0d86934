"""LMDB as text recognisers share it: `image-000000001`, `label-000000001` and so on."""

from collections.abc import Iterator

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.io import files


def read(tree: Tree) -> Iterator[Entry]:
    for _, file in tree.named("data.mdb"):
        cells = dict(files.members(file, str))
        with text.blaming(file, "not an LMDB of labelled images"):
            for number in range(1, int(cells["num-samples"].read()) + 1):
                image, label = cells[f"image-{number:09}"], cells[f"label-{number:09}"].read()
                yield Entry(tree.name_of(image), file, "words", (text.whole(label.decode()),), image)
