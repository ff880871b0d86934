"""PaddleOCR's detection lists: an image, a tab, and its labels as JSON."""

import json
import re
from collections.abc import Iterator

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.io import files

_ROW = re.compile(r'"?(.+?\.\w{3,4})"?[\t ,;|]+(\[\s*[{\]].*|"\[[{\]].*")')
# PPOCRLabel writes these beside its Label.txt. One says what was checked, and one repeats the words as crops.
_COMPANIONS = ("fileState.txt", "rec_gt.txt")


def read(tree: Tree) -> Iterator[Entry]:
    for name, file, rows in tree.sheets(".txt", ".json", ".tsv", ".csv"):
        if not any(_ROW.fullmatch(row) and "points" in row for _, row in rows[:1000]):
            continue
        for number, row in rows:
            with text.blaming(file, f"line {number}"):
                if not (found := _ROW.fullmatch(row)):
                    raise ValueError("expected an image, a tab and a JSON list")
                # A spreadsheet quotes a cell that holds quotes.
                listed = json.loads(found[2] if found[2][0] == "[" else found[2][1:-1].replace('""', '"'))
                labels = tuple(
                    text.drawn(
                        each["points"],
                        "###" if each["transcription"] == "*" else each["transcription"],
                        ignore=bool(each.get("difficult")),
                    )
                    for each in listed
                )
            yield tree.entry(file, found[1], "scenes", labels)
        if name.endswith("Label.txt"):
            tree.taken.update(files.beside(file, each) for each in _COMPANIONS)
