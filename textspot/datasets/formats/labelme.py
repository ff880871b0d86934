"""labelme's JSON: one file per image, with the word as each shape's label."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from textspot.datasets.formats import review, text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.datasets.labels import Label
from textspot.io.files import File

NAME, MARK = "labelme", b'"shapes"'


def fits(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def entries(tree: Tree, file: File, document: Any) -> Iterator[Entry]:
    if review.is_untouched(document) and not tree.as_results:
        return tree.taken.add(file)
    labels = []
    for number, shape in enumerate(document["shapes"], 1):
        with text.blaming(file, f"shape {number} is bad"):
            labels.append(_label(shape))
    path = str(document.get("imagePath") or posixpath.basename(file.location).removesuffix(".json"))
    yield tree.entry(file, path, "scenes", tuple(labels))


def _label(shape: Mapping[str, Any]) -> Label:
    points, kind = shape["points"], shape.get("shape_type") or "polygon"
    if kind == "rectangle":
        xs, ys = zip(*((float(x), float(y)) for x, y in points), strict=True)
        points = text.box(min(xs), min(ys), max(xs), max(ys))
    elif kind not in ("polygon", "oriented_rectangle") or len(points) < 3:
        raise ValueError(f"a {kind} of {len(points)} points encloses no text; draw a polygon or a rectangle")
    return text.label(points, shape["label"] or "", ignore=(shape.get("flags") or {}).get("ignore") is True)
