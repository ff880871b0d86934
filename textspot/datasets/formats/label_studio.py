"""Label Studio's JSON export: tasks, whose regions are in percent of the image."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree, is_image
from textspot.datasets.labels import Label
from textspot.io.files import File

NAME, MARK = "Label Studio", b'"from_name"'
# What its templates call the image, whose URL need not end in a suffix.
_IMAGE_KEYS = "image", "ocr"
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def fits(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else None
    return isinstance(first, dict) and first.keys() >= {"data", "annotations"}


def entries(tree: Tree, file: File, tasks: Any) -> Iterator[Entry]:
    """A task that nobody has finished says nothing of its image."""
    found = []
    for task in tasks:
        if done := [each for each in task["annotations"] if not each.get("was_cancelled")]:
            path = _image_path(tree, file, task["data"])
            regions = defaultdict[object, dict[str, Any]](dict)
            # The last, unless one is marked as the truth.
            for part in max(reversed(done), key=lambda each: bool(each.get("ground_truth")))["result"]:
                regions[part.get("id")] |= part | part.get("value", {})
            with text.blaming(file, f"the labels of {path} are bad"):
                placed = tuple(_label(each) for each in regions.values() if "x" in each or "points" in each)
                whole = tuple(
                    text.whole("\n".join(each["text"])) for each in regions.values() if "text" in each
                )
            is_whole = whole and not placed
            found.append(
                tree.entry(file, path, "words" if is_whole else "scenes", whole if is_whole else placed)
            )
    names = {name.lower() for task in tasks for each in task["annotations"] for name in _classes(each)}
    if names - {"text", "handwriting"} and not any(label.text for entry in found for label in entry.labels):
        raise ValueError(f"its regions are {min(names)!r} and the like, and none has a transcription")
    yield from found


def _classes(annotation: Any) -> Iterator[str]:
    for part in annotation["result"]:
        yield from (
            name for key, names in part.get("value", {}).items() if key.endswith("labels") for name in names
        )


def _image_path(tree: Tree, file: File, data: Any) -> str:
    """The image is looked for among the files, and never fetched from the server."""
    for key, url in ((key, urlsplit(value)) for key, value in data.items() if isinstance(value, str)):
        path = parse_qs(url.query).get("d", [unquote(url.path)])[0].lstrip("/")
        if is_image(path) or key in _IMAGE_KEYS:
            folder, name = posixpath.split(path)
            return (
                path if tree.find_image(file, path) else posixpath.join(folder, _UPLOAD_PREFIX.sub("", name))
            )
    raise ValueError("a task has no image")


def _label(region: Any) -> Label:
    across, down = region["original_width"] / 100, region["original_height"] / 100
    word = " ".join(region.get("text", ()))
    if "points" in region:
        return text.drawn([(x * across, y * down) for x, y in region["points"]], word)
    corner = region["x"] * across, region["y"] * down
    box = text.sized_box(*corner, region["width"] * across, region["height"] * down)
    return text.label(text.turned(box, region.get("rotation") or 0, corner), word)
