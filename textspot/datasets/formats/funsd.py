"""FUNSD's JSON: one file per form, whose fields each list their words."""

import posixpath
from collections.abc import Iterator
from typing import Any

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.io.files import File

NAME, MARK = "FUNSD", b'"form"'


def fits(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("form"), list)


def entries(tree: Tree, file: File, document: Any) -> Iterator[Entry]:
    words = [word for field in document["form"] for word in field["words"]]
    # A word without text is a signature, a stamp or a blot.
    labels = (
        text.label(text.box(*word["box"]), word["text"], ignore=not word["text"].strip()) for word in words
    )
    yield tree.entry(file, posixpath.basename(file.location)[: -len(".json")], "scenes", tuple(labels))
