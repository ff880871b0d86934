"""The tagset XML of ICDAR 2003 and SVT."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.datasets.labels import Label
from textspot.errors import InputError
from textspot.io.files import File
from textspot.scene import Char


def read(tree: Tree) -> Iterator[Entry]:
    # ICDAR 2003 describes each photo three times, in more and more detail.
    fullest: dict[str, Entry] = {}
    for _, file in tree.named(".xml"):
        for entry in _entries(tree, file):
            earlier = fullest.get(entry.name)
            if earlier and earlier.origin == file:
                raise InputError(file.location, f"{entry.name} is listed twice")
            fullest[entry.name] = max(earlier or entry, entry, key=_detail)
    yield from fullest.values()


def _entries(tree: Tree, file: File) -> Iterator[Entry]:
    content = file.read()
    if b"<tagset" not in content.replace(b"\0", b""):
        return
    try:
        images = ElementTree.fromstring(content.lstrip()).iter("image")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(file.location, f"bad XML: {error}") from error
    for number, image in enumerate(images, 1):
        path = (image.findtext("imageName") or "").strip()
        if not path:
            raise InputError(file.location, f"image {number} has no imageName")
        try:
            labels = tuple(_label(rectangle) for rectangle in image.iter("taggedRectangle"))
        except (KeyError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(file.location, f"a taggedRectangle of {path} is bad: {cause}") from error
        yield tree.entry(file, path, "scenes", labels)


def _label(rectangle: Element) -> Label:
    """Slant and rotation are left out, as the competition left them out."""
    left, top, width, height = (float(rectangle.attrib[name]) for name in ("x", "y", "width", "height"))
    word = (rectangle.findtext("tag") or "").strip()
    label = text.label(text.box(left, top, left + width, top + height), word)
    cuts = [0.0, *(float(cut.text or "") for cut in rectangle.iter("xOff")), width]
    if rectangle.find("segmentation") is None or len(cuts) != len(word) + 1:
        return label
    chars = [
        Char(text=char, polygon=text.box(left + min(span), top, left + max(span), top + height))
        for char, span in zip(word, pairwise(cuts), strict=True)
    ]
    return replace(label, chars=tuple(chars))


def _detail(entry: Entry) -> int:
    return sum(len(label.text) + len(label.chars) for label in entry.labels)
