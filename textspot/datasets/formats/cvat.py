"""CVAT for images 1.1: boxes and polygons, with the word in an attribute."""

from collections.abc import Iterator
from xml.etree import ElementTree

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.datasets.labels import Label

_WORD_ATTRIBUTES = ("text", "transcription", "value", "word", "ocr")


def read(tree: Tree) -> Iterator[Entry]:
    for _, file in tree.named(".xml"):
        if b"<annotations" not in (content := file.read()).replace(b"\0", b""):
            continue
        with text.blaming(file, "not a CVAT file of text"):
            root = ElementTree.fromstring(content.lstrip())
            if root.find("track") is not None:
                raise ValueError("it has a video's tracks; export it as CVAT for images")
            found, classes = [], set()
            for image in root.findall("image"):
                shapes = [shape for shape in image if shape.tag != "tag"]
                classes |= {shape.get("label", "").lower() for shape in shapes}
                with text.blaming(file, f"the labels of {image.attrib['name']} are bad"):
                    found.append(tree.entry(file, image.attrib["name"], "scenes", tuple(map(_label, shapes))))
            if classes - {"text", "word"} and not any(label.text for each in found for label in each.labels):
                raise ValueError(
                    f"its shapes are {min(classes)!r} and the like, and none has an attribute `text`"
                )
        yield from found


def _label(shape: ElementTree.Element) -> Label:
    attributes = {each.attrib["name"].lower(): each.text or "" for each in shape.findall("attribute")}
    word = next((attributes[name] for name in _WORD_ATTRIBUTES if name in attributes), "")
    ignore = attributes.get("ignore", "").lower() == "true"
    if shape.tag == "polygon":
        points = (map(float, point.split(",")) for point in shape.attrib["points"].split(";"))
        return text.drawn(points, word, ignore=ignore)
    if shape.tag != "box":
        raise ValueError(f"a {shape.tag} encloses no text; draw a box or a polygon")
    left, top, right, bottom = (float(shape.attrib[name]) for name in ("xtl", "ytl", "xbr", "ybr"))
    centre = (left + right) / 2, (top + bottom) / 2
    box = text.turned(text.box(left, top, right, bottom), float(shape.get("rotation", 0)), centre)
    return text.label(box, word, ignore=ignore)
