"""Chars74K: one character per image, in folders `Sample001` to `Sample062`."""

import re
import string
from collections.abc import Iterator

from textspot.datasets.formats.tree import Entry, Tree, is_mask_path
from textspot.datasets.labels import Label
from textspot.io.inputs import IMAGE_SUFFIXES

CLASSES = string.digits + string.ascii_uppercase + string.ascii_lowercase


def read(tree: Tree) -> Iterator[Entry]:
    for name, file in tree.named(*IMAGE_SUFFIXES):
        found = re.search(r"/Sample(\d{3})/[^/]+$", file.location)
        if found and 1 <= int(found[1]) <= len(CLASSES) and not is_mask_path(name):
            yield Entry(name, file, "characters", (Label((), CLASSES[int(found[1]) - 1]),), file)
