"""One module per label format. A `read(tree)` gives the entries that it recognises there."""

from dataclasses import replace

from textspot.datasets.formats import (
    chars74k,
    cvat,
    hocr,
    json_files,
    lmdb,
    masks,
    paddle,
    polygons,
    records,
    rows,
    sidecars,
    tables,
    tagset,
    word_lists,
)
from textspot.datasets.formats.tree import Entry, Role, Tree
from textspot.datasets.habits import are_lines, are_pages
from textspot.errors import InputError, UsageError
from textspot.io.files import Location

# A format that is told by its structure comes before those that would take any text.
READERS = (
    *(json_files.read, paddle.read, tables.read, lmdb.read, cvat.read, tagset.read, hocr.read, sidecars.read),
    *(polygons.read, rows.read, word_lists.read, records.read, chars74k.read),
)
# Labels or results in one image. Scoring compares every pair of them.
MAX_LABELS = 3000


def read_entries(location: Location, role: Role) -> tuple[Tree, list[Entry]]:
    """All that a folder, zip or file says about images, whether or not the images are there."""
    tree = Tree.open(location, role)
    entries: list[Entry] = []
    for read in READERS:
        entries += read(tree)
        tree.taken.update(entry.origin for entry in entries)
    corrected = {entry.name for entry in entries if not entry.is_model_labelled}
    entries = [entry for entry in entries if not (entry.is_model_labelled and entry.name in corrected)]
    entries = masks.with_masks(tree, entries)
    for entry in entries:
        if len(entry.labels) > MAX_LABELS:
            raise InputError(entry.origin.location, f"{entry.name} has more than {MAX_LABELS} labels")
    placed = [label for entry in entries if entry.kind == "scenes" for label in entry.labels]
    if role != "results" and are_lines(placed):
        entries = [replace(entry, kind="lines") if entry.kind == "scenes" else entry for entry in entries]
    if are_pages([label for entry in entries if entry.kind == "words" for label in entry.labels]):
        entries = [replace(entry, kind="pages") if entry.kind == "words" else entry for entry in entries]
    examples = {entry.kind: entry.origin for entry in entries if entry.labels}
    if len(examples) > 1:
        kinds = " and ".join(f"{kind} ({origin.location})" for kind, origin in examples.items())
        raise UsageError(f"{location}: it mixes {kinds}; name each data set on its own")
    return tree, entries
