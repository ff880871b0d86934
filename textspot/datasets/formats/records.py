"""textspot's own JSON Lines."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree, exists
from textspot.datasets.labels import Label
from textspot.io import files
from textspot.scene import Char


def read(tree: Tree) -> Iterator[Entry]:
    # A file that was named outright may be called anything, such as results.json or out.txt.
    for name, file in tree.named("") if tree.is_one_file else tree.named(".jsonl", ".ndjson"):
        if not name.lower().endswith((".jsonl", ".ndjson")) and not _starts_with_record(file):
            continue
        for number, row in text.numbered_rows(file):
            try:
                record = json.loads(row)
                # Labels and scores are for a file's first page.
                if (record.get("page") or 1) == 1 and ("error" not in record or tree.as_results):
                    yield _entry(tree, file, record)
            except KeyError as error:
                raise text.bad_row(file, number, row, f"the record lacks {error}") from error
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                raise text.bad_row(file, number, row, f"not a textspot record ({error})") from error


def _starts_with_record(file: files.File) -> bool:
    first = file.read().removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")[0]
    return first.startswith(b"{") and b'"source"' in first


def _entry(tree: Tree, file: files.File, record: Mapping[str, Any]) -> Entry:
    lines = [] if "error" in record else record["lines"]
    words = tuple(_label(word) for line in lines for word in line.get("words") or [line])
    source = record["source"].replace("\\", "/")
    entry = Entry(source, file, "scenes", words, lines=tuple(map(_label, lines)))
    if record.get("model_labelled") is True:
        entry = replace(entry, is_model_labelled=True)
    if tree.as_results:
        return entry
    # `read` writes a source as it was typed, so it may start from the working folder.
    typed = None if files.is_on_web(source) or exists(files.beside(file, source)) else files.locate(source)
    image = typed if typed and exists(typed) else tree.find_image(file, source)
    return replace(entry, name=tree.name_of(image) if image else source, image=image)


def _label(record: Mapping[str, Any]) -> Label:
    if len(record["polygon"]) < 3:
        raise ValueError("a polygon has fewer than three corners")
    label = text.label(
        record.get("outline") or record["polygon"],
        record.get("text") or "",
        ignore=record.get("ignore") is True,
    )
    chars = tuple(Char(text=char["text"], polygon=char["polygon"]) for char in record.get("chars") or ())
    # Whoever corrects a word seldom corrects its characters too.
    return replace(label, chars=chars) if "".join(char.text for char in chars) == label.text else label
