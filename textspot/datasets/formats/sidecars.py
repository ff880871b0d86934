"""A file beside each image with its whole text: tesstrain's `.gt.txt`, a WebDataset's `.txt` or `.json`."""

import json
import posixpath
from collections.abc import Iterator

from textspot.datasets.formats import rows, tables, text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.io import files


def read(tree: Tree) -> Iterator[Entry]:
    in_shards = [(file, lines) for _, file, lines in tree.sheets(".txt", ".json") if _is_in_shard(file)]
    # A tar may hold any other format too.
    placed = sum(
        bool(lines) and any(layout.fits(lines[0][1]) for layout in rows.LAYOUTS) for _, lines in in_shards
    )
    sidecars = [file for _, file in tree.named(".gt.txt")]
    if 2 * placed < len(in_shards):
        sidecars += [file for file, _ in in_shards if not file.location.lower().endswith(".gt.txt")]
    done = set()
    # Of a sample's `.txt` and `.json`, the second only describes it.
    for file in sorted(sidecars, key=lambda file: file.location.lower().endswith(".json")):
        name, suffix = posixpath.splitext(posixpath.basename(file.location))
        stem = name[: -len(".gt")] if name.lower().endswith(".gt") else name
        found = next(
            (each for each in (stem, f"{stem}.bin", f"{stem}.nrm") if tree.find_image(file, each)), None
        )
        if (key := (posixpath.dirname(file.location), stem)) in done or (not found and stem == name):
            continue
        done.add(key)
        with text.blaming(file, "not an image's text"):
            content = files.read_text(file)
            kind, labels = tables.labels_in(
                json.loads(content) if suffix.lower() == ".json" else {"text": content}
            )
        yield tree.entry(file, found or stem, kind, labels)


def _is_in_shard(file: files.File) -> bool:
    return isinstance(file, files.Member) and not file.archive.location.lower().endswith(".zip")
