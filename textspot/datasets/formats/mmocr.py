"""MMOCR's JSON; and the JSON Lines of its first versions, which WildReceipt is published in."""

from collections.abc import Iterator
from typing import Any

from textspot.datasets.formats import coco, text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.datasets.labels import Label
from textspot.io.files import File

NAME, MARK = "MMOCR", b'"data_list"'


def fits(document: Any) -> bool:
    """OpenMMLab's other toolboxes write the same keys."""
    about = document.get("metainfo") if isinstance(document, dict) and "data_list" in document else None
    return (
        isinstance(about, dict) and "text" in f"{about.get('task_name')} {about.get('dataset_type')}".lower()
    )


def entries(tree: Tree, file: File, document: Any) -> Iterator[Entry]:
    for image in document["data_list"]:
        with text.blaming(file, f"the labels of {image['img_path']} are bad"):
            labels = tuple(map(_instance, image["instances"]))
        is_whole = any(not label.polygon for label in labels)
        yield tree.entry(file, image["img_path"], "words" if is_whole else "scenes", labels)


def _instance(instance: Any) -> Label:
    word, ignore = instance.get("text") or "", bool(instance.get("ignore"))
    if instance.get("polygon"):
        return text.drawn(text.pairs(instance["polygon"]), word, ignore=ignore)
    if "bbox" in instance:
        return text.label(text.box(*instance["bbox"]), word, ignore=ignore)
    return text.whole(instance["text"])


def labels_in_row(row: Any) -> tuple[Label, ...]:
    return tuple(
        # WildReceipt leaves out the text of what it ignores.
        text.drawn(text.pairs(each["box"]), each["text"], ignore=not each["text"])
        if "box" in each
        else coco.label_of(each)
        for each in row["annotations"]
    )
