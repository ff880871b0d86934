"""COCO-Text and TextOCR, and plain COCO whose one category is text."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.datasets.labels import Label
from textspot.io.files import File

NAME, MARK = "COCO-Text", b'"image_id"'


def fits(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    if isinstance(categories := document.get("categories"), list) and "annotations" in document:
        return [str(each.get("name")).lower() for each in categories if isinstance(each, dict)] == ["text"]
    return document.keys() >= {"imgs", "anns"}


def entries(tree: Tree, file: File, document: Any) -> Iterator[Entry]:
    is_plain = "imgs" not in document
    labels = defaultdict(list)
    for each in document["annotations"] if is_plain else document["anns"].values():
        with text.blaming(file, f"annotation {each.get('id')} is bad"):
            labels[str(each["image_id"])].append(label_of(each))
    for image in document["images"] if is_plain else document["imgs"].values():
        own = labels.pop(str(image["id"]), [])
        # The labels of the test split are kept secret, so its images are not free of text.
        if own or image.get("set") != "test":
            yield tree.entry(file, image.get("file_name") or image["filename"], "scenes", tuple(own))
    if labels:
        raise ValueError(f"it labels image {min(labels)}, which it does not list")


def label_of(annotation: Any) -> Label:
    word = next(filter(None, map(annotation.get, ("utf8_string", "text", "transcription"))), "")
    # TextOCR writes a full stop for what cannot be read.
    ignore = annotation.get("legibility") == "illegible" or (word == "." and "points" in annotation)
    segments = annotation.get("segmentation")
    shapes = [
        *map(annotation.get, ("points", "mask", "polygon")),
        *(segments if isinstance(segments, list) else ()),
    ]
    points = next(filter(None, shapes), None)
    polygon = text.pairs(points) if points else text.sized_box(*annotation["bbox"])
    return text.drawn(polygon, "" if ignore else word, ignore=ignore or bool(annotation.get("iscrowd")))
