"""JSON files, each parsed once and given to the format whose shape it has."""

import json
from collections.abc import Iterator

from textspot.datasets.formats import coco, funsd, label_studio, labelme, mmocr, text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.errors import InputError
from textspot.io import files

# Each has a `NAME`, a `MARK` by which a damaged file is still known, `fits(document)` and `entries`.
_FORMATS = (labelme, funsd, coco, mmocr, label_studio)


def read(tree: Tree) -> Iterator[Entry]:
    for _, file in tree.named(".json"):
        try:
            document = json.loads(files.read_text(file))
        except (ValueError, RecursionError, InputError) as error:
            content = file.read().replace(b"\0", b"")
            # JSON Lines are often saved under this extension.
            is_lines = isinstance(error, json.JSONDecodeError) and error.msg == "Extra data"
            for format in (each for each in _FORMATS if each.MARK in content and not is_lines):
                with text.blaming(file, f"not a {format.NAME} file"):
                    raise
            continue
        if format := next((each for each in _FORMATS if each.fits(document)), None):  # type: ignore[assignment]
            with text.blaming(file, f"not a {format.NAME} file"):
                yield from format.entries(tree, file, document)
