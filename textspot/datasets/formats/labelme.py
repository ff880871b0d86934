"""labelme's JSON: one file per image, with the word as each shape's label."""

import json
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.datasets.labels import Label
from textspot.errors import InputError
from textspot.io import files


def read(tree: Tree) -> Iterator[Entry]:
    for name, file in tree.named(".json"):
        if b'"shapes"' not in file.read().replace(b"\0", b""):
            continue
        try:
            document = json.loads(files.read_text(file))
            shapes = list(document["shapes"])
            path = str(document.get("imagePath") or posixpath.basename(name).removesuffix(".json"))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(file.location, f"not a labelme file: {error}") from error
        labels = []
        for number, shape in enumerate(shapes, 1):
            try:
                labels.append(_label(shape))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise InputError(file.location, f"shape {number} is bad: {cause}") from error
        yield tree.entry(file, path, "scenes", tuple(labels))


def _label(shape: Mapping[str, Any]) -> Label:
    points, kind = shape["points"], shape.get("shape_type") or "polygon"
    if kind == "rectangle":
        xs, ys = zip(*((float(x), float(y)) for x, y in points), strict=True)
        points = text.box(min(xs), min(ys), max(xs), max(ys))
    elif kind not in ("polygon", "oriented_rectangle") or len(points) < 3:
        raise ValueError(f"a {kind} of {len(points)} points encloses no text; draw a polygon or a rectangle")
    return text.label(points, shape["label"] or "", ignore=(shape.get("flags") or {}).get("ignore") is True)
