"""FUNSD's JSON: one file per form, whose fields each list their words."""

import json
import posixpath
from collections.abc import Iterator

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.errors import InputError
from textspot.io import files


def read(tree: Tree) -> Iterator[Entry]:
    for name, file in tree.named(".json"):
        content = file.read().replace(b"\0", b"")
        if b'"form"' not in content or b'"words"' not in content:
            continue
        try:
            words = [word for field in json.loads(files.read_text(file))["form"] for word in field["words"]]
            # A word without text is a signature, a stamp or a blot.
            labels = tuple(
                text.label(text.box(*word["box"]), word["text"], ignore=not word["text"].strip())
                for word in words
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(file.location, f"not a FUNSD file: {cause}") from error
        yield tree.entry(file, posixpath.basename(name)[: -len(".json")], "scenes", labels)
