"""One module per label format. Each has `read(tree)`, which gives the entries that it recognises there."""

from textspot.datasets.formats import chars74k, labelme, masks, records, rows, tagset, word_lists
from textspot.datasets.formats.tree import Entry, Tree
from textspot.errors import UsageError
from textspot.files import Location

READERS = (rows.read, word_lists.read, tagset.read, labelme.read, records.read, chars74k.read)


def read_entries(location: Location, *, as_results: bool = False) -> tuple[Tree, list[Entry]]:
    """All that a folder, zip or file says about images, whether or not the images are there."""
    tree = Tree.open(location, as_results=as_results)
    entries = masks.with_masks(tree, [entry for read in READERS for entry in read(tree)])
    examples = {entry.kind: entry.origin for entry in entries if entry.labels}
    if len(examples) > 1:
        kinds = " and ".join(f"{kind} ({origin.location})" for kind, origin in examples.items())
        raise UsageError(f"{location}: it mixes {kinds}; name each data set on its own")
    return tree, entries
