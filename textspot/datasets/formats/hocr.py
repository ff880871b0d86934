"""hOCR, as HTML or XHTML: each page's words, or its lines if they have none."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

from textspot.datasets.formats import text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.datasets.labels import Label
from textspot.io import files

_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat"}


@dataclass
class _Element:
    tag: str
    title: str
    text: str = ""
    parts: list["_Element"] = field(default_factory=list)
    # Open elements of the same tag inside it.
    depth: int = 0

    def value(self, name: str) -> str:
        found = re.search(rf'(?:^|;)\s*{name}\s+("[^"]*"|[^;]*)', self.title)
        return found[1].strip().strip('"') if found else ""


class _Parser(HTMLParser):
    """`root` holds pages, those lines, and those words."""

    def __init__(self) -> None:
        super().__init__()
        self.root = _Element("", "")
        self.open = [self.root]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if set((attributes.get("class") or "").split()) & {"ocr_page", "ocrx_word", *_LINES}:
            self.open[-1].parts.append(element := _Element(tag, attributes.get("title") or ""))
            self.open.append(element)
        else:
            self.open[-1].depth += tag == self.open[-1].tag

    def handle_endtag(self, tag: str) -> None:
        if tag == (last := self.open[-1]).tag:
            last.depth -= 1
            if last.depth < 0:
                self.open.pop()

    def handle_data(self, data: str) -> None:
        if not self.open[-1].parts:
            self.open[-1].text += data


def read(tree: Tree) -> Iterator[Entry]:
    for _, file in tree.named(".hocr", ".html", ".xhtml", ".htm"):
        if not re.search(rb"class=[\"']?ocr_page", file.read().replace(b"\0", b"")):
            continue
        (parser := _Parser()).feed(files.read_text(file))
        with text.blaming(file, "not an hOCR file"):
            if len(parser.open) > 1:
                raise ValueError("it is cut short")
            own, seen = posixpath.splitext(posixpath.basename(file.location))[0], set()
            for page in parser.root.parts:
                named = page.value("image").replace("%3B", ";")
                is_found = named and (
                    parser.root.parts[1:] or tree.find_image(file, named) or tree.as_results
                )
                # Labels are for a file's first page.
                if (path := named if is_found else own) not in seen:
                    seen.add(path)
                    yield tree.entry(file, path, "scenes", tuple(_labels(page.parts)))


def _labels(elements: list[_Element]) -> Iterator[Label]:
    for each in elements:
        if each.parts:
            yield from _labels(each.parts)
        else:
            poly, box = (list(map(float, each.value(name).split())) for name in ("poly", "bbox"))
            if not poly and len(box) != 4:
                raise ValueError(f"{each.text.strip()!r} has no bbox")
            yield text.label(text.pairs(poly) if poly else text.box(*box), " ".join(each.text.split()))
